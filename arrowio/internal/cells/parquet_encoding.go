package cells

import "encoding/binary"

// The decoders here follow Encodings.md of the Parquet format. They panic on
// data that is too short or inconsistent.

func uvarint(data []byte) (uint64, []byte) {
	v, n := binary.Uvarint(data)
	if n <= 0 {
		panic("a page ends early")
	}
	return v, data[n:]
}

func varint(data []byte) (int64, []byte) {
	v, rest := uvarint(data)
	return int64(v>>1) ^ -int64(v&1), rest
}

// unpack fills out with values of width bits each, lowest bit first.
func unpack[T uint32 | int64](out []T, data []byte, width uint) {
	if width > 64 || uint(len(data))*8 < uint(len(out))*width {
		panic("packed values do not fit their page")
	}
	mask := uint64(1)<<width - 1
	for i := range out {
		at, shift := uint(i)*width/8, uint(i)*width%8
		if width <= 56 && at+8 <= uint(len(data)) {
			out[i] = T(binary.LittleEndian.Uint64(data[at:]) >> shift & mask)
			continue
		}
		var b [9]byte
		copy(b[:], data[at:])
		out[i] = T((binary.LittleEndian.Uint64(b[:])>>shift | uint64(b[8])<<(64-shift)) & mask)
	}
}

// decodeRuns fills out from the hybrid of run lengths and bit packing.
func decodeRuns(out []uint32, data []byte, width uint) {
	for len(out) > 0 {
		var header uint64
		header, data = uvarint(data)
		count, size := uint(uint32(header>>1)), (width+7)/8
		if header&1 == 1 {
			count, size = 8*count, count*width
		}
		run := out[:min(count, uint(len(out)))]
		if header&1 == 1 {
			unpack(run, data, width)
		} else if len(run) > 0 {
			unpack(run[:1], data, width)
			for n := 1; n < len(run); n *= 2 {
				copy(run[n:], run[:n])
			}
		}
		out, data = out[len(run):], data[min(size, uint(len(data))):]
	}
}

// decodeDeltas fills out, which is not empty, from DELTA_BINARY_PACKED integers
// of the given bytes, and returns the data that follows them.
func decodeDeltas(out []int64, data []byte, bytes int) []byte {
	blockSize, data := uvarint(data)
	miniblocks, data := uvarint(data)
	count, data := uvarint(data)
	perMiniblock := uint(blockSize / miniblocks)
	if count != uint64(len(out)) || perMiniblock == 0 || perMiniblock > maxPageValues {
		panic("a page of deltas contradicts its header")
	}
	last, data := varint(data)
	out[0] = last
	for rest := out[1:]; len(rest) > 0; {
		var least int64
		least, data = varint(data)
		widths := data[:miniblocks]
		data = data[miniblocks:]
		for _, width := range widths {
			if len(rest) == 0 {
				break
			}
			run := rest[:min(perMiniblock, uint(len(rest)))]
			unpack(run, data, uint(width))
			for i, delta := range run {
				last += least + delta
				run[i] = last
			}
			rest, data = rest[len(run):], data[min(perMiniblock*uint(width)/8, uint(len(data))):]
		}
	}
	if bytes == 4 { // sums wrap round
		for i, v := range out {
			out[i] = int64(int32(v))
		}
	}
	return data
}

// decodeLengths fills out from DELTA_LENGTH_BYTE_ARRAY.
func decodeLengths(out []string, data []byte) {
	lengths := make([]int64, len(out))
	text := string(decodeDeltas(lengths, data, 4))
	for i, n := range lengths {
		out[i], text = text[:n], text[n:]
	}
}

// decodePrefixes fills out from DELTA_BYTE_ARRAY.
func decodePrefixes(out []string, data []byte) {
	shared := make([]int64, len(out))
	decodeLengths(out, decodeDeltas(shared, data, 4))
	previous, total := "", 0
	for i, n := range shared {
		previous = previous[:n] + out[i]
		out[i] = previous
		if total += len(previous); total > maxPageBytes {
			panic("a page of text grows to over 1 GiB")
		}
	}
}
