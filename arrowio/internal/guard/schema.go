package guard

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow/memory"
)

// CheckSchema panics unless Arrow can decode a Schema table in memory that is
// in proportion to its bytes. Tables may share children or claim any number.
func CheckSchema(schema Flat) {
	const schemaFields, schemaMetadata, fieldChildren, fieldMetadata = 1, 2, 5, 6
	budget := 4 * len(schema.t.Bytes)
	spend := func(n int) {
		if budget -= n; budget < 0 {
			panic("the schema refers to itself")
		}
	}
	checkPairs := func(pairs []Flat) {
		for _, p := range pairs {
			spend(4 + len(p.Vector(0, 1)) + len(p.Vector(1, 1)))
		}
	}
	var checkFields func(fields []Flat, depth int)
	checkFields = func(fields []Flat, depth int) {
		if depth > 64 {
			panic("the schema is nested too deeply")
		}
		for _, f := range fields {
			spend(4 + len(f.Vector(0, 1)))
			const typeKind, typeTable, union, unionIDs = 2, 3, 14, 1
			if f.Byte(typeKind) == union {
				spend(len(f.Table(typeTable).Vector(unionIDs, 4)))
			}
			checkPairs(f.Tables(fieldMetadata))
			checkFields(f.Tables(fieldChildren), depth+1)
		}
	}
	checkPairs(schema.Tables(schemaMetadata))
	checkFields(schema.Tables(schemaFields), 0)
}

// CheckBatch panics if a record batch or dictionary message claims more buffers
// than it lists.
func CheckBatch(message Flat) (rows int64) {
	const dictionaryKind, dictionaryData, variadicCounts = 2, 1, 4
	batch := message.Table(MessageHeader)
	if message.Byte(MessageKind) == dictionaryKind {
		batch = batch.Table(dictionaryData)
	}
	buffers := len(batch.Vector(BatchBuffers, 16)) / 16
	for counts := batch.Vector(variadicCounts, 8); len(counts) > 0; counts = counts[8:] {
		if binary.LittleEndian.Uint64(counts) > uint64(buffers) {
			panic("a record batch lacks buffers")
		}
	}
	return batch.Int64(BatchRows)
}

// An Allocator panics when asked for more bytes at once than its value.
type Allocator int64

// Allocate returns size bytes.
func (a Allocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

// Reallocate returns size bytes that start with b.
func (a Allocator) Reallocate(size int, b []byte) []byte {
	if size < 0 || int64(size) > int64(a) {
		panic(fmt.Sprintf("a buffer claims %d bytes, and the limit is %d", size, a))
	}
	grown := memory.DefaultAllocator.Allocate(size)
	copy(grown, b)
	return grown
}

// Free leaves b to the garbage collector.
func (Allocator) Free([]byte) {}
