package readings

import (
	"archive/zip"
	"errors"
	"strings"
	"testing"
)

// survives fails unless reading ends in rows that are all accounted for, or in
// an Error.
func survives(t *testing.T, in files, o Options) {
	_, err := in.read(t, o)
	if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Cause == "" || e.Remedy == "") {
		t.Fatalf("error without cause and remedy: %v", err)
	}
}

func FuzzText(f *testing.F) {
	const stations = "id,lon,lat,h\nA,1,2,3\n007,3,4,x\n"
	f.Add(plain, "", "", uint8(0))
	f.Add("Title\r\nDatum;x;y;Value;h\r\n;m;m;K;\r\n13.04.2021 08:00;9000,5;53,55;-999;1\r\n;;;\r\n", "", "h>=1", uint8(1))
	f.Add("date,hour,A,007\n20210304,1,1.5,\"3\"\n", stations, "h=3|x", uint8(1))
	f.Add("station\tyear\tmonth\tvalue\tunit\nA\t2021\tMar\t1e3\tK\n", stations, "", uint8(6))
	f.Add(gzipped(f, plain), "", "time<1987-06-05", uint8(8))
	f.Add(zipped(f, zip.Deflate, files{"a.csv": plain}), "", "", uint8(0))
	// The end of this archive puts its directory further on than it is, and so its member before the start.
	shifted := []byte(zipped(f, zip.Deflate, files{"a.csv": plain}))
	shifted[len(shifted)-6]++
	f.Add(string(shifted), "", "", uint8(0))
	f.Fuzz(func(t *testing.T, content, stations, where string, flags uint8) {
		in, o := one(content), Options{SplitBytes: 32, Targets: flags&2 != 0}
		if stations != "" {
			in["stations"], o.Stations = stations, "stations"
		}
		if where != "" {
			o.Where = list(strings.ToValidUTF8(where, ""))
		}
		if flags&1 != 0 {
			o.Covariates, o.Missing = list("h"), list("-999", "M")
		}
		if flags&4 != 0 {
			o.TimeZone, o.DateOrder = "+01:00", "dmy"
		}
		if flags&8 != 0 {
			o.TimeUnit, o.Decimal = "excel", "comma"
		}
		survives(t, in, o)
	})
}

func fuzzFormat(f *testing.F, parquet bool, extra ...string) {
	for name, content := range sameFiles(f) {
		if strings.HasSuffix(name, ".parquet") == parquet {
			f.Add([]byte(content))
		}
	}
	for _, name := range extra {
		f.Add([]byte(testdata(f, name)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		survives(t, one(string(content)), Options{Where: list("value<0")})
	})
}

func FuzzParquet(f *testing.F) { fuzzFormat(f, true, "rare.parquet", "eea.parquet") }
func FuzzArrow(f *testing.F)   { fuzzFormat(f, false, "rare.arrow") }
