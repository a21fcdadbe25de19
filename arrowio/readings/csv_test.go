package readings

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
)

const plain = "lon,lat,time,value\n-91.404,39.933,1987-06-13,35.25\n-88.23,40.5,1987-06-04,46\n"

func TestOrdinaryVariantsReadAlike(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"plain":            plain,
		"crlf":             replace("\n", "\r\n"),
		"cr":               replace("\n", "\r"),
		"no last newline":  strings.TrimSpace(plain),
		"blank lines":      "\n" + replace("\n", "\n  \n\n"),
		"utf-16":           utf16,
		"latin-1 header":   replace("value", "value (\xb5g/m\xb3)"),
		"pipes":            replace(",", "|"),
		"aligned":          replace(",", "   ", "\n", " \n "),
		"spaces":           replace(",", " , "),
		"quoted":           `"` + strings.TrimSuffix(replace(",", `", "`, "\n", "\"\n\""), `"`),
		"decimal commas":   replace(",", ";", ".", ","),
		"quoted commas":    replace("-91.404", `"-91,404"`, "39.933", `"39,933"`, "35.25", `"35,25"`, "-88.23", `"-88,23"`, "40.5", `"40,5"`),
		"sep line":         "sep=;\n" + replace(",", ";"),
		"titles":           "Ozone by date and time, 5\" inlet\nDate,2024-01-31\n\n" + plain,
		"comments":         "# made by a script\n# " + plain,
		"units":            replace("value\n", "value\ndeg,deg,,ppb\n"),
		"two unit rows":    replace("value\n", "value\ndeg,deg,,ppb\n,,,Avg\n"),
		"wrapped header":   replace("value", "\"Value\n(ppb)\""),
		"spellings":        replace("lon,lat,time,value", "LONGITUDE ,decimalLatitude,Date_Time,Obs"),
		"last separator":   replace("\n", ",\n"),
		"row names":        replace("lon", `"",lon`, "\n-", "\n1,-"),
		"notes":            replace("value\n", "value,note\n", "25\n", "25,\"two\nlines, \"\"quoted\"\"\"\n", "46\n", "46,\n"),
		"minus, exponents": replace("-91.404", "−9.1404E+01"),
		"day first":        replace("1987-06-13", "13/6/1987", "1987-06-04", "4/6/1987"),
		"month names":      replace("1987-06-13", "13-Jun-87", "1987-06-04", `"June 4, 1987"`),
		"year month day":   replace("time", "year,month,day", "1987-06-", "1987,6,"),
		"gzip":             gzipped(t, plain),
		"stored zip":       zipped(t, zip.Store, files{"data/": "", "data/a.TXT": plain}),
		"gzip in zip":      zipped(t, zip.Deflate, files{"a.csv.gz": gzipped(t, plain)}),
	} {
		t.Run(name, func(t *testing.T) {
			one(content).expect(t, Options{}, nil, "-91.404 39.933 1987-06-13 35.25", "-88.23 40.5 1987-06-04 46")
		})
	}
}

func TestFaultsNameRowAndRemedy(t *testing.T) {
	const header = "lon,lat,time,value\n1,2,2021-03-04,5\n"
	for content, phrases := range map[string][]string{
		"":                                                           {"in: it is empty"},
		"\n \n":                                                      {"no header"},
		"lon,lat,time,value\n":                                       {"no rows"},
		"1,2,2021-03-04,5\n":                                         {"no columns of coordinates"},
		"a;b;c\n1,5;2;3\n":                                           {`("a", "b", "c")`},
		"lon,time,value\n1,2021-03-04,5\n":                           {`no column "lat"`, "--lat"},
		"lon,lat,pm10\n1,2,3\n":                                      {`no column "value"`, `--value one of its columns ("lon", "lat", "pm10")`},
		"lon,lat,value,Value\n1,2,3,4\n":                             {`"value" and "Value" could both be meant`},
		"lon,lat,value\n1,2,\n":                                      {"none of the 1 rows", "1 no value"},
		"lon,lat,when,value\n1,2,2021-03-04,5\n":                     {"--time when", "--time none"},
		"lon,lat,year,doy,value\n1,2,2021,63,5\n":                    {`"year" and "doy"`},
		"x (km),y (km),value\n500,5000,1\n":                          {"not in metres"},
		"x,y,value\ndegrees,degrees,K\n5,50,2\n":                     {"--lon x --lat y"},
		"x,y,value\n-91.4,39.9,1\n350,-3,2\n":                        {"small enough to be degrees", "--lon x --lat y", "--metres"},
		"x;y;value\n5000;6000;1,234\n":                               {`"1,234" could mean two things`, "--decimal"},
		header + "\n1,2,2021-03-04,high\n":                           {"in, row 4", `"high" in column "value"`, "--missing high"},
		header + "1,2,2021-03-04,<0.5\n":                             {"row 3", "plain number"},
		header + "1,2,2021-03-04,0x10\n":                             {"row 3", "not a number"},
		header + "1.5,2.5,2021-03-04,\"5,5\"\n":                      {"row 3", "--decimal"},
		header + "1,2,2021-03-04,5,5\n":                              {"row 3", "5 cells and the header 4"},
		header + "1,2,2021-03":                                       {"row 3", "cut short"},
		header + "1,2,2021-03-04,\"5\n1,2,2021-03-04,6\n":            {"row 3", "quote"},
		header + "1,2,2021-02-29,5\n":                                {"row 3", "not a time"},
		header + "1,2,44259,5\n":                                     {"row 3", "--time-unit"},
		header + "40,-105,2021-03-04,5\n":                            {"row 3", "beyond 90", "swapped", "--lon lat --lat lon"},
		header + "500000,5400000,2021-03-04,5\n":                     {"row 3", "projected", "--x lon --y lat"},
		header + "-999,-999,2021-03-04,5\n":                          {"row 3", "--missing lat=-999"},
		"-3,4,2021-03-04,7\n" + strings.Replace(header, "1", "5", 1): {"-3,4,2021-03-04,7", "above the header"},
		header + header:                                              {"row 3", "second header"},
		header + "1,2,0000-00-00,5\n":                                {"row 3", "--missing time=0000-00-00"},
		header + "1,2,2021-03-04,-1e200\n":                           {"-1e+200", "limit of ±1e+30"},
		"lon,lat,epoch,value\n1,2,1614816000,5\n":                    {`"epoch" is a number`},
		"CDF\x01\x00\x00":                                            {"NetCDF", "xarray"},
		"\x01\x00\x02\x03":                                           {"not text"},
	} {
		t.Run(phrases[len(phrases)-1], func(t *testing.T) { one(content).refuse(t, Options{}, phrases...) })
	}
	one(zipped(t, zip.Deflate, files{"[Content_Types].xml": "<x/>"})).refuse(t, Options{}, "save the sheet as CSV")
	one(zipped(t, zip.Deflate, files{"a.csv": header, "b.csv": header + "1,2,3,4,5\n"})).refuse(t, Options{}, "in/b.csv, row 3")
	one(plain).refuse(t, Options{Stations: "gone.csv"}, "gone.csv: there is no such file")
	files{"a": plain, "b": "x,y,time,value\n1,2,2021-03-04,5\n"}.refuse(t, Options{}, "b: its coordinates", "one kind")
	files{"a": plain, "b": "lon,lat,value\n1,2,5\n"}.refuse(t, Options{}, "only one of it and a has a time")
}

func TestDecimalFlag(t *testing.T) {
	one("x;y;value\n5.000;6000;1,234\n").expect(t, Options{Decimal: "comma"}, nil, "5000 6000 1.234")
	one("x;y;value\n5.000;6000;1,234\n").expect(t, Options{Decimal: "point"}, nil, "5 6000 1234")
}

// bigCSV has a title, and a note in each row.
func bigCSV(rows int, note func(row int) string) string {
	var b strings.Builder
	b.WriteString("\ufeffA title\r\nx,y,time,value,note\r\n")
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		fmt.Fprintf(&b, "%d,%.1f,2021-03-%02d,%.3f,%s\r\n", 1000+i, 5e6*rng.Float64(), 1+i*28/rows, rng.NormFloat64(), note(i))
	}
	return b.String()
}

func TestSplitsGiveTheRowsOfTheWhole(t *testing.T) {
	for name, c := range map[string]struct {
		note   func(int) string
		splits bool
	}{
		"plain":           {func(int) string { return `"a, b"` }, true},
		"rows in a quote": {func(i int) string { return "\"\n1,2,2021-03-04,5,x\n1,2,2021-03-04,5,x\n\"" }, false},
	} {
		in := one(bigCSV(6000, c.note))
		whole, err := in.read(t, Options{})
		if err != nil || len(whole.rows) != 6000 {
			t.Fatalf("%s: %d rows, %v", name, len(whole.rows), err)
		}
		for _, size := range []int64{9001, 50000} {
			r := in.expect(t, Options{SplitBytes: size}, nil, whole.rows...)
			if c.splits && len(r.layout.Splits) < 4 || !reflect.DeepEqual(r.tally, whole.tally) {
				t.Errorf("%s: %d splits, tally %+v", name, len(r.layout.Splits), r.tally)
			}
		}
	}
}

func TestFaultInALaterSplitNamesItsLine(t *testing.T) {
	content := bigCSV(9000, func(int) string { return "" })
	for _, fault := range []string{"9500x,", "9500,1,2,"} {
		one(strings.Replace(content, "\n9500,", "\n"+fault, 1)).refuse(t, Options{SplitBytes: 100000}, "in, row 8503:")
	}
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("a", cells.MaxLine+10000)
	one(long).refuse(t, Options{}, "row 1", "limit of 1 MiB")
	one(bigCSV(3000, func(int) string { return "" })+long).refuse(t, Options{}, "row 3003", "limit of 1 MiB")
	one("lon,lat,value"+strings.Repeat(",c", cells.MaxColumns)).refuse(t, Options{}, "limit is 16384")

	row := "1,2,3," + strings.Repeat("a", 1<<16) + "\n"
	bomb := gzipped(t, "lon,lat,value,note\n") + strings.Repeat(gzipped(t, strings.Repeat(row, 32)), 4000)
	one(bomb).refuse(t, Options{}, "over 200 times its size")
}

func TestDamagedCompression(t *testing.T) {
	content := bigCSV(2000, func(int) string { return "" })
	for _, packed := range []string{gzipped(t, content), zipped(t, zip.Deflate, files{"a.csv": content})} {
		for _, cut := range []int{10, len(packed) / 2, len(packed) - 3} {
			one(packed[:cut]).refuse(t, Options{}, "damaged or cut short")
		}
		for at := 100; at < len(packed)-200; at += 3001 {
			flipped := []byte(packed)
			flipped[at] ^= 4
			one(string(flipped)).refuse(t, Options{}, "in")
		}
	}
}

func TestRowsOfSmallNumbersAreNeitherUnitsNorHeaders(t *testing.T) {
	one("lon,lat,value\n1,1,1\n2,1,5\n").expect(t, Options{}, nil, "1 1 1", "2 1 5")
	one("lon,lat\n1,1\n2,1\n").expect(t, Options{Targets: true}, nil, "1 1 #0", "2 1 #1")
	one("lon,lat,value\ndeg,deg,1\n2,1,5\n").expect(t, Options{}, nil, "2 1 5")
	files{"in": "site,value,depth,flag\n1,7,9,9\n2,3,1,2\n3,8,9,9\n", "sites": "site,lon,lat\n1,10,50\n2,20,50\n3,30,50\n"}.
		expect(t, Options{Stations: "sites"}, nil, "10 50 7", "20 50 3", "30 50 8")
}

func TestOriginOfAProjection(t *testing.T) {
	const utm = "x,y,value\n0,0,1\n500000,950000,2\n"
	one(utm).expect(t, Options{}, skips{AtOrigin: 1}, "500000 950000 2")
	one(utm).expect(t, Options{Real: list("origin")}, nil, "0 0 1", "500000 950000 2")
	one(utm+"200000,0,3\n").expect(t, Options{}, nil, "0 0 1", "500000 950000 2", "200000 0 3")
	one(utm+"200000,0,3\n").expect(t, Options{Missing: list("origin")}, skips{AtOrigin: 1}, "500000 950000 2", "200000 0 3")
}

func TestAccentsMakeOneClassHoweverEncoded(t *testing.T) {
	one("lon,lat,value,land\n5,50,2,for\u00eat\n6,50,3,fore\u0302t\n").expect(t, Options{Covariates: list("land")}, nil, `5 50 2 "forêt"`, `6 50 3 "forêt"`)
}

func TestCodeForAMistypedColumnIsRefused(t *testing.T) {
	in := one("lon,lat,Temp (C)\n5,50,0\n6,50,3\n")
	in.expect(t, Options{Value: "temp", Missing: list("temp=0")}, skips{MissingCode: 1}, "6 50 3")
	in.refuse(t, Options{Value: "temp", Missing: list("tmp=0")}, `"tmp", which the input lacks`)
}
