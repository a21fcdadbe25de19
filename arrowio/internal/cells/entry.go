package cells

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/tilekrige/tilekrige/arrowio/internal/guard"
)

// Compressed data may grow to freeGrowth bytes plus MaxRatio times as many as
// have been read, so a bomb of any size is refused at its start. Parquet and
// Arrow inside gzip or zip must be held in memory, which MaxInMemory limits.
const (
	MaxRatio    = 200
	freeGrowth  = 64 << 20
	MaxInMemory = 256 << 20
)

// A Format is a way to store a table.
type Format string

// The formats.
const (
	CSV         Format = "csv"
	Parquet     Format = "parquet"
	ArrowFile   Format = "arrow"
	ArrowStream Format = "arrow-stream"
)

// An Entry locates one table in a file: all of it, or a member of a zip archive.
type Entry struct {
	Member string `json:"member,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Length int64  `json:"length"`
	Gzip   bool   `json:"gzip,omitempty"`
	// Trailer is set for a deflated member: its CRC-32 and size, as gzip ends.
	Trailer []byte `json:"trailer,omitempty"`
	Format  Format `json:"format"`
}

// Entries lists the tables in a file. Of an archive, it lists the members that
// choose returns when given the names of all.
func Entries(r io.ReaderAt, size int64, choose func(members []string) []string) ([]Entry, error) {
	magic, err := guard.ReadAt(r, 0, min(size, 4))
	if err != nil {
		return nil, err
	}
	if m := string(magic); m != "PK\x03\x04" && m != "PK\x05\x06" {
		return []Entry{{Length: size}}, nil
	}
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, err
	}
	files := map[string]*zip.File{}
	var names []string
	for _, f := range archive.File {
		if f.Name == "[Content_Types].xml" || f.Name == "mimetype" {
			return nil, &FileError{Cause: "it is a spreadsheet or a document", Remedy: "save the sheet as CSV"}
		}
		if files[f.Name] != nil {
			return nil, &FileError{Cause: fmt.Sprintf("it has two members named %q", f.Name), Remedy: "unzip it first"}
		}
		files[f.Name], names = f, append(names, f.Name)
	}
	var entries []Entry
	var total int64
	for _, name := range choose(names) {
		e, err := zipEntry(files[name])
		if err != nil {
			return nil, err
		}
		if total += e.Length; e.Length < 0 || e.Length > size || total > size {
			return nil, errors.New("members overlap or lie outside the archive")
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil, &FileError{Cause: "the archive holds no CSV, Parquet or Arrow file", Remedy: "unzip it and name the file to read"}
	}
	return entries, nil
}

func zipEntry(f *zip.File) (Entry, error) {
	offset, err := f.DataOffset()
	e := Entry{Member: f.Name, Offset: offset, Length: int64(f.CompressedSize64)}
	switch encrypted := f.Flags&1 != 0; {
	case encrypted || f.Method != zip.Store && f.Method != zip.Deflate:
		return e, &FileError{Cause: fmt.Sprintf("member %q is encrypted, or not compressed by deflate", f.Name), Remedy: "unzip it first"}
	case f.UncompressedSize64 > freeGrowth+MaxRatio*f.CompressedSize64:
		return e, tooLarge()
	case f.Method == zip.Deflate:
		e.Trailer = binary.LittleEndian.AppendUint64(nil, uint64(f.CRC32)|f.UncompressedSize64<<32)
	}
	return e, err
}

func tooLarge() error {
	return &FileError{
		Cause:  fmt.Sprintf("it decompresses to over %d times its size, which is the limit", MaxRatio),
		Remedy: "decompress it first if it is genuine",
	}
}

func (e *Entry) compressed() bool { return e.Gzip || e.Trailer != nil }

var foreignFormats = []struct{ magic, name, remedy string }{
	{"CDF\x01", "NetCDF", fromXarray}, {"CDF\x02", "NetCDF", fromXarray}, {"CDF\x05", "NetCDF", fromXarray},
	{"\x89HDF", "NetCDF or HDF5", fromXarray},
	{"II*\x00", "TIFF", fromGDAL}, {"MM\x00*", "TIFF", fromGDAL}, {"II+\x00", "TIFF", fromGDAL},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
	{"\x28\xb5\x2f\xfd", "compressed by zstd", decompressIt}, {"BZh9", "compressed by bzip2", decompressIt},
	{"\xfd7zXZ", "compressed by xz", decompressIt}, {"PK\x03\x04", "an archive within an archive", decompressIt},
	{"PARE", "encrypted Parquet", "write it without encryption"},
	{"FEA1", "Feather version 1", "write it as Feather version 2 or Parquet"},
}

const (
	fromXarray   = "convert it with xarray: open_dataset(FILE).to_dataframe().to_parquet(OUT)"
	fromGDAL     = "convert it with gdal_translate -of XYZ -co ADD_HEADER_LINE=YES"
	decompressIt = "decompress it first"
)

// Identify sets Gzip and Format from the first bytes. Names play no part.
func (e *Entry) Identify(r io.ReaderAt) error {
	in, err := e.stream(r, 4<<10)
	if err != nil {
		return err
	}
	b, err := io.ReadAll(io.LimitReader(in, 8))
	if err != nil {
		return err
	}
	switch magic := string(b); {
	case magic == "":
		return &FileError{Cause: "it is empty", Remedy: "export it again, or leave it out"}
	case strings.HasPrefix(magic, "\x1f\x8b") && !e.Gzip:
		e.Gzip = true
		return e.Identify(r)
	case strings.HasPrefix(magic, "PAR1"):
		e.Format = Parquet
	case strings.HasPrefix(magic, "ARROW1"):
		e.Format = ArrowFile
	case strings.HasPrefix(magic, "\xff\xff\xff\xff"):
		e.Format = ArrowStream
	default:
		for _, f := range foreignFormats {
			if strings.HasPrefix(magic, f.magic) {
				return &FileError{Cause: "it is " + f.name + ", not CSV, Parquet or Arrow", Remedy: f.remedy}
			}
		}
		e.Format = CSV
	}
	return nil
}

// buffered reads a range of r in reads of up to size bytes.
func buffered(r io.ReaderAt, offset, length, size int64) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(r, offset, length), int(min(length, size)))
}

// stream returns the decompressed bytes of the entry.
func (e *Entry) stream(r io.ReaderAt, readSize int64) (in io.Reader, err error) {
	in = buffered(r, e.Offset, e.Length, readSize)
	if !e.compressed() {
		return in, nil
	}
	out := &limitedReader{left: freeGrowth, err: tooLarge()}
	in = earner{in, &out.left}
	if e.Trailer != nil {
		// Framed as gzip, a member is checked against its CRC without the
		// archive's directory being read again for every member.
		const header = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
		if in, err = gzip.NewReader(io.MultiReader(strings.NewReader(header), in, bytes.NewReader(e.Trailer))); err != nil {
			return nil, err
		}
	}
	if e.Gzip {
		if in, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	}
	out.r = in
	return out, nil
}

// An earner adds to an allowance for each compressed byte that it reads.
type earner struct {
	r         io.Reader
	allowance *int64
}

func (e earner) Read(p []byte) (int, error) {
	n, err := e.r.Read(p)
	*e.allowance += MaxRatio * int64(n)
	return n, err
}

// A limitedReader fails with err once it has read more than left bytes.
type limitedReader struct {
	r    io.Reader
	left int64
	err  error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, l.err
	}
	n, err := l.r.Read(p)
	l.left -= int64(n)
	return n, err
}

// Open opens an identified entry. The dialect applies to text only.
func (e *Entry) Open(r io.ReaderAt, d *Dialect) (Table, error) {
	if e.Format == CSV {
		return &csvTable{entry: e, r: r, dialect: d}, nil
	}
	section := io.NewSectionReader(r, e.Offset, e.Length)
	if e.compressed() {
		in, err := e.stream(r, readSize)
		if err != nil {
			return nil, err
		}
		b, err := io.ReadAll(&limitedReader{in, MaxInMemory, &FileError{
			Cause:  fmt.Sprintf("it is %s of over %d MiB inside gzip or zip", e.Format, MaxInMemory>>20),
			Remedy: decompressIt,
		}})
		if err != nil {
			return nil, err
		}
		section = io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
	}
	open := openArrowStream
	switch e.Format {
	case Parquet:
		open = openParquet
	case ArrowFile:
		open = openArrowFile
	default:
	}
	var t Table
	if err := guard.Run(func() (err error) { t, err = open(section); return err }); err != nil {
		return nil, err
	}
	return t, tooManyColumns(len(t.Fields()))
}

// readSize is the size of a read, large enough to hide an object store's delay.
const readSize = 1 << 20
