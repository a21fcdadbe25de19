package readings

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestBadOptions(t *testing.T) {
	for phrase, o := range map[string]Options{
		"both kinds":         {X: "a", Lat: "b"},
		"--time-zone":        {TimeZone: "Local"},
		"--date-order":       {DateOrder: "dym"},
		"--time-unit":        {TimeUnit: "weeks"},
		"--decimal":          {Decimal: ";"},
		"--station-id":       {StationID: "id"},
		"twice":              {Covariates: list("a", "a")},
		"not a covariate":    {Categorical: list("a")},
		"not a condition":    {Where: list("valid")},
		"one number or date": {Where: list("value>high")},
		`no column "flag"`:   {Where: list("flag=1")},
		`no column "sd"`:     {ErrorSD: "sd"},
		`no column "hour"`:   {Time: "time,hour"},
		"column of its own":  {Covariates: list("value")},
		"both coordinates":   {Lon: "lat"},
	} {
		one(plain).refuse(t, o, phrase)
	}
}

func TestRowsAreSkippedUnderOneReason(t *testing.T) {
	one(`lon,lat,time,value,sd,height,land,fold
1,2,2021-03-04,5,0.5,10,urban,1.0
1,2,2021-03-04,,0.5,10,urban,1
,2,never,NaN,0.5,10,urban,1
1,2,2021-03-04,-inf,0.5,10,urban,1
1,2,2021-03-04,M,0.5,10,urban,1
1,2,2021-03-04,-99,0.5,10,urban,1
NA,2,2021-03-04,5,0.5,10,urban,1
-9999,2,2021-03-04,5,0.5,10,urban,1
1,2,,5,0.5,10,urban,1
1,2,2021-03-04,5,,10,urban,1
1,2,2021-03-04,5,0.5,-99,urban,1
1,2,2021-03-04,5,0.5,10,,1
-99,2,2021-03-04,6,0,20,rural,
`).expect(t, Options{ErrorSD: "sd", Covariates: list("height", "land"), Keep: list("fold"), Missing: list("M", "-99", "-9999")},
		skips{NoValue: 4, MissingCode: 1, NoPosition: 2, NoTimestamp: 1, NoErrorSD: 1, NoCovariate: 2},
		`1 2 2021-03-04 5 ±0.5 10 "urban" "1"`, `-99 2 2021-03-04 6 ±0 20 "rural" ""`)
	one("lon,lat,value,sd\n1,2,3,-1\n").refuse(t, Options{ErrorSD: "sd"}, "row 2", "negative", "--missing sd=-1")
}

func TestCategoricalCovariates(t *testing.T) {
	in := one("lon,lat,value,c\n1,2,3,11\n1,2,3,12\n1,2,3,12b\n")
	in.refuse(t, Options{Covariates: list("c")}, "row 4", "--categorical c")
	in.expect(t, Options{Covariates: list("c"), Categorical: list("c")}, nil, `1 2 3 "11"`, `1 2 3 "12"`, `1 2 3 "12b"`)
	one("lon,lat,value,c\n1,2,3,K\xf6ln\n").refuse(t, Options{Covariates: list("c")}, "row 2", "UTF-8")
}

func TestUndeclaredCodes(t *testing.T) {
	for values, code := range map[string]string{
		"0 177 -999": "-999", "0 1500 -999": "-999", "-12 110 9999.9": "9999.9", "280 300 9.96921e36": "9.96921e+36",
		"3 4 -3.4028235e38": "-3.4028235e+38", "1 2 1e20": "1e+20", "-50 4000 -32768": "-32768", "5 9 -9999999": "-9999999",
		"0 700 999": "", "1000 1030 999.9": "", "10 45 99": "", "-80 -20 -99": "", "-2000 0 -999": "", "-999 -999": "",
		"98 98.5 99.9": "", "1e19 3e20 1e20": "", "0 1 5000": "",
	} {
		in := one("lon,lat,value\n1,2," + strings.ReplaceAll(values, " ", "\n1,2,"))
		if code == "" {
			if _, err := in.read(t, Options{}); err != nil {
				t.Errorf("%s: %v", values, err)
			}
			continue
		}
		in.refuse(t, Options{}, "in, row 4", "--missing "+code+" ", "--real "+code+" ")
		for used, o := range map[int64]Options{2: {Missing: list(code)}, 3: {Real: list(code)}} {
			if r, err := in.read(t, o); err != nil || r.tally.Used != used {
				t.Errorf("%s with %+v: %d rows, %v", values, o, r.tally.Used, err)
			}
		}
	}
	// A code is judged against all the files, not its own.
	const header = "x,y,value,h\n"
	o := Options{Covariates: list("h")}
	files{"a": header + "5e5,5e6,999,1\n5e5,5e6,1,2\n", "b": header + "5e5,5e6,1200,3\n"}.expect(t, o, nil, "500000 5e+06 999 1", "500000 5e+06 1 2", "500000 5e+06 1200 3")
	files{"a": header + "5e5,5e6,1,-999.9\n", "b": header + "5e5,5e6,2,30\n"}.refuse(t, o, "a, row 2", "--missing h=-999.9")
	one(header+"5e5,5e6,1,1\n-9999,5e6,1,1\n").refuse(t, o, "--missing x=-9999")
}

func TestOrigin(t *testing.T) {
	stations, grid := one("lon,lat,value\n0,0,1\n0,51,2\n"), one("lon,lat,value\n0,0,1\n10,0,2\n")
	stations.expect(t, Options{}, skips{AtOrigin: 1}, "0 51 2")
	stations.expect(t, Options{Real: list("origin")}, nil, "0 0 1", "0 51 2")
	grid.expect(t, Options{}, nil, "0 0 1", "10 0 2")
	grid.expect(t, Options{Missing: list("origin")}, skips{AtOrigin: 1}, "10 0 2")
}

func TestCoordinatesAreChosen(t *testing.T) {
	in := one("x,y,lon,lat,value\n3,4,350,-90,1\n")
	if r := in.expect(t, Options{}, nil, "350 -90 1"); !r.layout.Geographic || r.layout.HasTime {
		t.Errorf("layout %+v", r.layout)
	}
	one("X Y Z\n500 600 7\n").expect(t, Options{}, nil, "500 600 7")
	one("x,y,z,salinity\n500,600,7,35\n").refuse(t, Options{}, "--value")
	in.refuse(t, Options{X: "x", Y: "y"}, "degrees")
	in.expect(t, Options{X: "x", Metres: true}, nil, "3 4 1")
	in.expect(t, Options{Lon: "x", Lat: "y"}, nil, "3 4 1")
}

func TestWhere(t *testing.T) {
	in := one("lon,lat,value,kind,q,seen\n1,1,1,PM25,1,2021-03-04\n1,1,2,no2,2.0,2021-03-05\n1,1,3,,,\n")
	for condition, want := range map[string]string{
		"kind=pm25": "1", "kind == 'no2' | pm25": "12", "kind!=no2": "13", "kind=": "3", "q=2": "2", "q>=1": "12", "q<2": "1",
		"q!=1": "23", "seen>2021-03-04": "2", "seen<=20210304": "1", "seen=2021-03-05T00:00Z": "2",
	} {
		r, err := in.read(t, Options{Where: list(condition), Time: NoTime})
		if got := strings.ReplaceAll(strings.Join(r.rows, ""), "1 1 ", ""); err != nil || got != want {
			t.Errorf("%s kept %q, want %q (%v)", condition, got, want, err)
		}
	}
	in.refuse(t, Options{Where: list("kind>1"), Time: NoTime}, "row 2", "cannot be compared")
}

func TestTimes(t *testing.T) {
	for _, c := range []struct {
		header, cells, want string
		o                   Options
	}{
		{"date,time", "2021-03-04,14:30", "2021-03-04T14:30:00", Options{}},
		{"date,time", "2021-03-04,0530", "2021-03-04T05:30:00", Options{}},
		{"date,hour,minute", "20210304,7,5", "2021-03-04T07:05:00", Options{}},
		{"date,hour", "2021-03-04,24", "2021-03-05", Options{}},
		{"time,hour", "2021-03-04 10:00,11", "2021-03-04T10:00:00", Options{}},
		{"YEAR,MO,DY,HR", "2021,3,4,5", "2021-03-04T05:00:00", Options{}},
		{"year,month", "2021,Mar", "2021-03-01", Options{}},
		{"year", "1650", "1650-01-01", Options{}},
		{"a,b", "4.3.21,2:05 PM", "2021-03-04T14:05:00", Options{Time: "a, b", DateOrder: "dmy"}},
		{"time", "1614868200", "2021-03-04T14:30:00", Options{TimeUnit: "unix"}},
		{"time", "1614868200123", "2021-03-04T14:30:00.123", Options{TimeUnit: "ms"}},
		{"time", "44259.4166666667", "2021-03-04T09:00:00", Options{TimeUnit: "excel", TimeZone: "Europe/Paris"}},
		{"t", "2", "1970-01-03", Options{TimeUnit: "d"}},
		{"time", "2021-03-04", "2021-03-04", Options{TimeZone: "Asia/Tokyo", TimeUnit: "d"}},
	} {
		one("lon,lat,value,"+c.header+"\n1,2,3,"+c.cells).expect(t, c.o, nil, "1 2 "+c.want+" 3")
	}
	one("lon,lat,value,date,time\n1,2,3,2021-03-04,7").refuse(t, Options{}, "--time date,time", "--time date")
	one("lon,lat,value,T\n1,2,3,4").expect(t, Options{}, nil, "1 2 3")
	one("lon,lat,value,time\n1,2,3,1614868200").refuse(t, Options{}, "row 2", "--time-unit")
	one("lon,lat,value,time\n1,2,3,1614868200").refuse(t, Options{TimeUnit: "d"}, "outside the years")
	one("lon,lat,value,time\n1,2,3,2021-03-28 02:30").refuse(t, Options{TimeZone: "Europe/Berlin"}, "row 2", "+01:00")
}

func TestDateOrder(t *testing.T) {
	const header, early = "lon,lat,value,date\n", "1,2,3,03/04/2021\n"
	one(header+early).refuse(t, Options{}, `"03/04/2021"`, "--date-order")
	one(header+early).expect(t, Options{DateOrder: "mdy"}, nil, "1 2 2021-03-04 3")
	one(header+"1,2,3,13/04/21\n").refuse(t, Options{}, "--date-order")
	one(header+"1,2,3,13/04/2021\n1,2,3,04/13/2021\n").refuse(t, Options{}, "row 3", "order dmy")
	files{"a": header + early, "b": header + "1,2,3,04/13/2021\n"}.expect(t, Options{}, nil, "1 2 2021-03-04 3", "1 2 2021-04-13 3")
	files{"a": header + early, "b": header + "1,2,3,04/13/2021\n", "c": header + "1,2,3,13/04/2021\n"}.refuse(t, Options{}, "a: nothing shows")

	late := one(header + strings.Repeat(early, 9000) + "1,2,3,13/04/2021\n")
	if r, err := late.read(t, Options{SplitBytes: 50000}); err != nil || r.rows[0] != "1 2 2021-04-03 3" {
		t.Errorf("the last row did not settle the order: %v", err)
	}
}

func TestFoldersNamedAsColumns(t *testing.T) {
	const content = "lon,lat,value\n1,2,3\n"
	files{"d/date=2021-03-04/a.csv": content, "d/date=2021-03-05%2012%3A00/a.csv": content}.expect(t, Options{}, nil, "1 2 2021-03-04 3", "1 2 2021-03-05T12:00:00 3")
}

func TestStationsFile(t *testing.T) {
	const in = "site,value\n01,5\n2,6\n"
	o := Options{Stations: "s", StationID: "site=number"}
	files{"in": in, "s": "number,lon,lat,note\n2,3,4,a\n01,1,2,b\n2,3,4,c\n"}.expect(t, o, nil, "1 2 5", "3 4 6")
	files{"in": in, "s": "number,lon,lat\n2,3,4\n2,3,5\n"}.refuse(t, o, "s, row 3", `station "2" is in row 2 too`)
	files{"in": in, "s": "number,lon,lat\n01,1,2\n2,3,94\n"}.refuse(t, o, "s, row 3", "beyond 90")
	files{"in": in, "s": "number,lon,lat\n1,1,2\n"}.refuse(t, o, "ids such as 01", "leading zeros")
	files{"in": in, "s": "key,lon,lat\n1,1,2\n"}.refuse(t, o, "s: there is no column", "--station-id")
}

func TestTargets(t *testing.T) {
	train, err := one("E,N,when,value,h,land,sd\n5e5,5e6,2021-03-04,1,2,a,1\n").read(t,
		Options{X: "E", Y: "N", Time: "when", Covariates: list("h", "land"), ErrorSD: "sd", Where: list("value>0")})
	if err != nil {
		t.Fatal(err)
	}
	o := train.layout.TargetOptions(train.tally)
	o.SplitBytes = 10
	const header = "lon,lat,x,y,time,h,land\n1,2,1000,2000,2021-03-05,7,5\n"
	one(header+",,,,,,\n\n1,2,3000,4000,2021-03-06,8,b\n").expect(t, o, skips{EmptyRow: 1}, `1000 2000 2021-03-05 #0 7 "5"`, `3000 4000 2021-03-06 #2 8 "b"`)
	one("E,N,h,land,sd\n1000,2000,7,a,3\n").expect(t, o, nil, `1000 2000 ±3 #0 7 "a"`)
	one("x,y,h,land\n15,45,7,a\n").refuse(t, o, "degrees")
	one("x,y,land\n1000,2000,a\n").refuse(t, o, `no column "h"`)
	files{"a": header, "b": header}.refuse(t, o, "in 2 tables")
	for column, row := range map[string]string{"h": "1,2,3,4,2021-03-06,,b", "y": "1,2,3,,2021-03-06,8,b", "time": "1,2,3,4,,8,b", "land": "1,2,3,4,2021-03-06,8,"} {
		one(header+row).refuse(t, o, "row 3", fmt.Sprintf("target 1 has no %q", column))
	}
	o.SkipIncomplete = true
	one(header+"1,2,3,4,2021-03-06,NaN,b").expect(t, o, skips{NoCovariate: 1}, `1000 2000 2021-03-05 7 "5"`)
}

var errConnection = errors.New("connection reset")

// flakyFile fails one of the reads that it shares a count with.
type flakyFile struct {
	File
	left *int
}

func (f flakyFile) ReadAt(p []byte, off int64) (int, error) {
	if *f.left--; *f.left == 0 {
		return 0, errConnection
	}
	return f.File.ReadAt(p, off)
}

func TestAFailedReadIsNotTheUsersFault(t *testing.T) {
	for _, content := range []string{plain, gzipped(t, plain), testdata(t, "same/pandas.parquet"), testdata(t, "same/pandas.feather"), testdata(t, "same/stream.arrows")} {
		for n := 1; ; n++ {
			left := n
			_, err := readFrom(t, func(name string) (File, int64, error) {
				f, size, err := one(content).open(name)
				return flakyFile{f, &left}, size, err
			}, list("in"), Options{})
			if left > 0 && err == nil {
				break
			}
			if _, users := errors.AsType[*Error](err); users || !errors.Is(err, errConnection) {
				t.Fatalf("failure of read %d of %.10q gave %v", n, content, err)
			}
		}
	}
}

func TestReadStops(t *testing.T) {
	in := one(plain)
	r, err := in.read(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := NewReader(t.Context(), in.open, r.layout)
	if err != nil {
		t.Fatal(err)
	}
	read := func(ctx context.Context) error {
		_, err := reader.Read(ctx, r.layout.Splits[0], func(*Batch) error { return errConnection })
		return err
	}
	if err := read(t.Context()); !errors.Is(err, errConnection) {
		t.Errorf("the callback's error became %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := read(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	in["in"] += "\n"
	if err := read(t.Context()); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("a changed file gave %v", err)
	}
	r.layout.Version++
	if _, err := NewReader(t.Context(), in.open, r.layout); err == nil {
		t.Error("a layout of another version was accepted")
	}
}

func TestIsData(t *testing.T) {
	for name, want := range map[string]bool{"a/b.CSV": true, "b.csv.gz": true, "b.parquet": true, "b.zip": true, "README.csv": false, "b.txt": false, "a/._b.csv": false, "b.json.gz": false} {
		if IsData(name) != want {
			t.Errorf("IsData(%q) = %v", name, !want)
		}
	}
}
