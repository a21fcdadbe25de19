package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func wantNames(t *testing.T, s Store, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, e := range must(s.List(t.Context(), dir)) {
		got = append(got, e.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", dir, got, want)
	}
}

func put(t *testing.T, s Store, names ...string) {
	for _, name := range names {
		must(WriteFile(t.Context(), s, name, []byte(name)))
	}
}

// contract is what every kind of store must do, each in an empty one.
var contract = map[string]func(*testing.T, Store){
	"a file appears only when committed": func(t *testing.T, s Store) {
		ctx := t.Context()
		w := must(s.Create(ctx, "predictions/year=2020/a.parquet"))
		must(w.Write([]byte("123456789")))
		wantNames(t, s, ".")
		_, err := s.Open(ctx, "predictions/year=2020/a.parquet")
		wantError(t, "open before commit", err, fs.ErrNotExist)
		// The check value of CRC-32C.
		if got, want := must(w.Commit()), (Info{"predictions/year=2020/a.parquet", 9, "e3069283"}); got != want {
			t.Errorf("committed %+v, want %+v", got, want)
		}
		w.Abort()
		wantNames(t, s, ".", "predictions/year=2020/a.parquet")
		_, err = w.Write([]byte("more"))
		wantError(t, "write after commit", err, fs.ErrClosed)
	},
	"a failed or cancelled write keeps the old file": func(t *testing.T, s Store) {
		put(t, s, "a")
		_, err := Write(t.Context(), s, "a", func(w io.Writer) error {
			must(w.Write(make([]byte, partSize+1<<17)))
			return io.ErrShortWrite
		})
		wantError(t, "failed write", err, io.ErrShortWrite)
		ctx, cancel := context.WithCancel(t.Context())
		_, err = Write(ctx, s, "a", func(io.Writer) error { cancel(); return nil })
		wantError(t, "cancelled write", err, context.Canceled)
		_, err = WriteFile(t.Context(), Fenced(s, func(context.Context) error { return fs.ErrPermission }), "a", nil)
		wantError(t, "fenced write", err, fs.ErrPermission)
		if got := must(ReadFile(t.Context(), s, "a")); string(got) != "a" {
			t.Errorf("the file now holds %d bytes", len(got))
		}
	},
	"ranges read as from memory": func(t *testing.T, s Store) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, size := range []int{0, 1, 70_000, blockSize + 1, partSize, partSize + 12345} {
			data := make([]byte, size)
			must(rand.NewChaCha8([32]byte{}).Read(data))
			info := must(Write(t.Context(), s, "big", func(w io.Writer) error {
				for chunk := range slices.Chunk(data, 1+size/7) {
					must(w.Write(chunk))
				}
				return nil
			}))
			wantError(t, "verify", Verify(t.Context(), s, info), nil)
			f := must(s.Open(t.Context(), "big"))
			for range 20 {
				off, n := rng.Int64N(int64(size)+2), 1+rng.IntN(1<<rng.IntN(23))
				got, want := make([]byte, n), make([]byte, n)
				gotN, gotErr := f.ReadAt(got, off)
				wantN, wantErr := bytes.NewReader(data).ReadAt(want, off)
				if !bytes.Equal(got[:gotN], want[:wantN]) || !errors.Is(gotErr, wantErr) {
					t.Fatalf("size %d: ReadAt(%d bytes, %d) = %d, %v; want %d, %v", size, n, off, gotN, gotErr, wantN, wantErr)
				}
			}
			f.Close()
		}
	},
	"damage is found": func(t *testing.T, s Store) {
		info := must(WriteFile(t.Context(), s, "tile", []byte("abcd")))
		for _, damaged := range []string{"abc", "abcde", "abce", ""} {
			must(WriteFile(t.Context(), s, "tile", []byte(damaged)))
			wantError(t, damaged, Verify(t.Context(), s, info), ErrCorrupt)
		}
	},
	"listing and removal keep to their directory": func(t *testing.T, s Store) {
		put(t, s, "work/b/1", "work/a", "work.json", "workshop/a")
		wantNames(t, s, ".", "work.json", "work/a", "work/b/1", "workshop/a")
		wantNames(t, s, "work", "work/a", "work/b/1")
		wantNames(t, s, "none")
		for range 2 {
			wantError(t, "RemoveAll", s.RemoveAll(t.Context(), "work"), nil)
			wantError(t, "Remove", s.Remove(t.Context(), "work.json"), nil)
		}
		wantNames(t, s, ".", "workshop/a")
	},
	"names stay inside": func(t *testing.T, s Store) {
		for _, name := range []string{"", ".", "..", "../a", "a/../../b", "/a", "a//b", "a/", `..\a`, private, lockName} {
			_, err := s.Create(t.Context(), name)
			wantError(t, "Create "+name, err, ErrName)
			_, err = s.Open(t.Context(), name)
			wantError(t, "Open "+name, err, ErrName)
			wantError(t, "Remove "+name, s.Remove(t.Context(), name), ErrName)
			wantError(t, "RemoveAll "+name, s.RemoveAll(t.Context(), name), ErrName)
		}
		_, err := s.List(t.Context(), "..")
		wantError(t, "List", err, ErrName)
	},
	"racing writers leave one whole file": func(t *testing.T, s Store) {
		var wg sync.WaitGroup
		for i := range 2 {
			wg.Go(func() {
				for round := range 3 {
					name := fmt.Sprintf("deep/er/%d", round)
					_, err := WriteFile(t.Context(), s, name, bytes.Repeat([]byte{byte(i)}, 100_000))
					wantError(t, "write", err, nil)
				}
			})
		}
		wg.Wait()
		if got := must(ReadFile(t.Context(), s, "deep/er/2")); bytes.Count(got, got[:1]) != 100_000 {
			t.Error("the file mixes several writes")
		}
	},
	"one holder has the lock": func(t *testing.T, s Store) {
		for range 2 {
			held, release, err := s.Lock(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			_, _, err = must(Open(s.Location())).Lock(t.Context())
			wantError(t, "second Lock", err, ErrLocked)
			wantError(t, "held", held.Err(), nil)
			wantNames(t, s, ".")
			wantError(t, "release", release(), nil)
			wantError(t, "second release", release(), nil)
			wantError(t, "held after release", held.Err(), context.Canceled)
		}
	},
	"inputs are found and pinned": func(t *testing.T, s Store) {
		put(t, s, "in/a.csv", "in/b.csv", "in/_SUCCESS", "in/.git/c.csv", "in/notes.txt", "in/2020/c.csv", "in2/d.csv", "odd[1].csv")
		csv := func(name string) bool { return name[len(name)-4:] == ".csv" }
		for pattern, want := range map[string][]string{
			"in":           {"in/2020/c.csv", "in/a.csv", "in/b.csv"},
			"in/*.csv":     {"in/a.csv", "in/b.csv"},
			"in/**/*.csv":  {"in/2020/c.csv", "in/a.csv", "in/b.csv"},
			"in/**":        {"in/2020/c.csv", "in/a.csv", "in/b.csv"},
			"**/2020":      {"in/2020/c.csv"},
			"in*/**/[dn]*": {"in/notes.txt", "in2/d.csv"},
			"in/20*/":      {"in/2020/c.csv"},
			"in/notes.txt": {"in/notes.txt"},
			"odd[1].csv":   {"odd[1].csv"},
		} {
			var got []string
			for _, in := range must(FindInputs(t.Context(), s.Location()+"/"+pattern, csv)) {
				f := must(in.Open(t.Context()))
				got = append(got, string(must(io.ReadAll(Reader(f)))))
				f.Close()
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s finds %q, want %q", pattern, got, want)
			}
		}
		_, err := FindInputs(t.Context(), s.Location()+"/in/*.parquet", nil)
		wantError(t, "no match", err, fs.ErrNotExist)
		in := must(FindInputs(t.Context(), s.Location()+"/in/a.csv", nil))[0]
		must(WriteFile(t.Context(), s, "in/a.csv", []byte("rewritten")))
		_, err = in.Open(t.Context())
		wantError(t, "rewritten input", err, ErrChanged)
	},
}
