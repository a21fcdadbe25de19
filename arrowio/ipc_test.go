package arrowio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
)

type countingReader struct {
	io.ReaderAt
	calls, bytes int
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	c.calls++
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, off)
}

func readAll(data []byte) ([]Table, error) {
	r, err := OpenIPC(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	tables := make([]Table, r.Batches())
	for i := range tables {
		if tables[i], err = r.Batch(i); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func TestIPCReadsOneBatchAlone(t *testing.T) {
	tables := []Table{sample(1001, 1), sample(0, 2), sample(20000, 3), sample(3, 4)}
	meta := map[string]string{"tile": "7"}
	var file bytes.Buffer
	if err := writeIPC(&file, meta, tables...); err != nil {
		t.Fatal(err)
	}
	source := &countingReader{ReaderAt: bytes.NewReader(file.Bytes())}
	r, err := OpenIPC(source, int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if r.Batches() != 4 || !maps.Equal(r.Meta(), meta) || source.calls != 1 {
		t.Fatalf("%d batches, metadata %v, %d reads", r.Batches(), r.Meta(), source.calls)
	}
	var buffer []byte
	for i, want := range tables {
		source.calls, source.bytes = 0, 0
		got, err := r.BatchInto(i, &buffer)
		if err != nil {
			t.Fatal(err)
		}
		if got.Rows() != want.Rows() || r.Rows(i) != want.Rows() || want.Rows() > 0 && !reflect.DeepEqual(got, want) {
			t.Errorf("batch %d differs", i)
		}
		if source.calls != 1 || source.bytes > 2000+50*want.Rows() {
			t.Errorf("batch %d took %d reads of %d bytes", i, source.calls, source.bytes)
		}
	}
	if cap(buffer) < 20000*32 {
		t.Error("the buffer was not kept")
	}
	if _, err := r.Batch(4); err == nil {
		t.Error("read a batch past the end")
	}
}

func TestIPCIsStandardArrow(t *testing.T) {
	want := sample(100, 2)
	r, err := ipc.NewFileReader(bytes.NewReader(encode(t, "ipc", sample(5, 1), want)))
	if err != nil {
		t.Fatal(err)
	}
	record, err := r.Record(1)
	if err != nil {
		t.Fatal(err)
	}
	if x, ok := record.Column(0).(*array.Float64); !ok || !reflect.DeepEqual(x.Float64Values(), want[0].F64) {
		t.Errorf("Arrow reads %v", record.Column(0))
	}
}

func TestIPCWithNoBatchesOrMany(t *testing.T) {
	for _, n := range []int{0, 1000} {
		var file bytes.Buffer
		w, err := NewIPCWriter(&file, sample(0, 0), nil)
		for i := 0; i < n && err == nil; i++ {
			err = w.Write(sample(1, 1))
		}
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		if got, err := readAll(file.Bytes()); err != nil || len(got) != n {
			t.Errorf("read %d of %d batches: %v", len(got), n, err)
		}
	}
}

func TestIPCDamageNeverChangesAValue(t *testing.T) {
	want := []Table{sample(5, 1), sample(3, 2)}
	data := encode(t, "ipc", want...)
	for i := range data {
		if _, err := readAll(data[:i]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		data[i] ^= 1 << (i % 8)
		if got, err := readAll(data); !errors.Is(err, ErrCorrupt) && !reflect.DeepEqual(got, want) {
			t.Fatalf("flip in byte %d: %v", i, err)
		}
		data[i] ^= 1 << (i % 8)
	}
}

func TestIPCRefusesAnotherVersion(t *testing.T) {
	data := encode(t, "ipc", Table{Int32s("n", []int32{5})})
	footer := data[len(data)-footerLength(data):]
	for rest, one := footer, []byte("\x01\x00\x00\x001\x00"); bytes.Contains(rest, one); {
		rest = rest[bytes.Index(rest, one)+4:]
		rest[0] = '9'
	}
	index := data[len(data)-len(footer)-40:]
	binary.LittleEndian.PutUint32(index[36:], indexChecksum(index[:36], footer))
	if _, err := readAll(data); err == nil || !strings.Contains(err.Error(), `version "9"`) {
		t.Errorf("got %v", err)
	}
}

func FuzzIPC(f *testing.F) {
	f.Add(encode(f, "ipc", sample(5, 1), sample(3, 2)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := readAll(data); err != nil && !errors.Is(err, ErrCorrupt) {
			t.Errorf("error of another kind: %v", err)
		}
	})
}

func BenchmarkIPCRoundTrip(b *testing.B) {
	table := newMap(200, 200).step(0)
	var file bytes.Buffer
	for b.Loop() {
		file.Reset()
		if err := writeIPC(&file, nil, table); err != nil {
			b.Fatal(err)
		}
		if _, err := readAll(file.Bytes()); err != nil {
			b.Fatal(err)
		}
	}
	b.SetBytes(int64(file.Len()))
}

// writeIPC writes a whole file with one batch for each table.
func writeIPC(file *bytes.Buffer, meta map[string]string, batches ...Table) error {
	w, err := NewIPCWriter(file, batches[0], meta)
	if err != nil {
		return err
	}
	for _, t := range batches {
		if err := w.Write(t); err != nil {
			return err
		}
	}
	return w.Close()
}
