package readings

import (
	"archive/zip"
	"testing"
)

// The files of this test have the shapes that public archives publish. Their
// numbers are made up.

func TestEPA(t *testing.T) {
	const daily = `"State Code","POC","Latitude","Longitude","Parameter Name","Pollutant Standard","Date Local","Units of Measure","Arithmetic Mean","Local Site Name"
"01",1,30.5,-87.9,"PM2.5","PM25 24-hour 2012","2021-01-01","ug/m3",7.5,"FAIRHOPE, Alabama"
"01",1,30.5,-87.9,"PM2.5","PM25 Annual 2012","2021-01-01","ug/m3",7.5,"FAIRHOPE, Alabama"
"01",3,30.5,-87.9,"PM2.5","PM25 24-hour 2012","2021-01-01","ug/m3",-0.4,"FAIRHOPE, Alabama"
`
	in := one(zipped(t, zip.Deflate, files{"daily_88101_2021.csv": daily, "__MACOSX/._daily_88101_2021.csv": "\x00\x05", "notes.txt": "Read me"}))
	in.expect(t, Options{}, nil, "-87.9 30.5 2021-01-01 7.5", "-87.9 30.5 2021-01-01 7.5", "-87.9 30.5 2021-01-01 -0.4")
	in.expect(t, Options{Where: list("Pollutant Standard=PM25 24-hour 2012")}, skips{Filtered: 1}, "-87.9 30.5 2021-01-01 7.5", "-87.9 30.5 2021-01-01 -0.4")

	one(`Latitude,Longitude,Date Local,Time Local,Date GMT,Time GMT,Sample Measurement
30.5,-87.9,2021-01-01,20:00,2021-01-02,02:00,4
`).expect(t, Options{}, nil, "-87.9 30.5 2021-01-02T02:00:00 4")

	one(`"Date","Site ID","Daily Mean PM2.5 Concentration","SITE_LATITUDE","SITE_LONGITUDE"
"01/02/2021","010030010","5.5","30.5","-87.9"
"01/13/2021","010030010","6","30.5","-87.9"
`).expect(t, Options{Value: "Daily Mean PM2.5 Concentration"}, nil, "-87.9 30.5 2021-01-02 5.5", "-87.9 30.5 2021-01-13 6")
}

func TestNOAA(t *testing.T) {
	const header = `"STATION","DATE","TEMP","PRCP"` + "\n"
	in := files{
		"gsod/01001099999.csv": header + `"01001099999","20200101","  28.1"," 0.12"` + "\n" + `"01001099999","20200102","9999.9","99.99"` + "\n",
		"gsod/72503014732.csv": header + `"72503014732","20200101"," -9999"," 1.50"` + "\n" + `"72503014732","20200102","  41.0"," 0.00"` + "\n",
		"gsod/99999900001.csv": header + `"99999900001","20200101","  50.0"," 0.00"` + "\n",
		"gsod/stations.csv":    "ID,NAME,LAT,LON,ELEV(M)\n72503014732,LA GUARDIA,+40.779,-073.880,+0003.4\n01001099999,JAN MAYEN,+70.933,-008.667,+0009.0\n0,UNUSED,,,-999.9\n",
	}
	o := Options{Stations: "gsod/stations.csv", Value: "TEMP", Covariates: list("elev")}
	in.refuse(t, o, "72503014732.csv, row 2", "--missing -9999 ", "--real -9999")
	o.Missing = list("-9999")
	in.refuse(t, o, "01001099999.csv, row 3", "--missing 9999.9")
	o.Missing = list("-9999", "TEMP=9999.9", "PRCP=41")
	in.expect(t, o, skips{MissingCode: 2, UnknownStation: 1}, "-8.667 70.933 2020-01-01 28.1 9", "-73.88 40.779 2020-01-02 41 3.4")
	in.refuse(t, Options{Stations: o.Stations, Value: "PRCP"}, "--missing 99.99")
}

func TestOpenAQ(t *testing.T) {
	const header = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value\n"
	in := files{
		"locationid=8118/year=2022/month=05/a.csv.gz": gzipped(t, header+
			"8118,1,New Delhi,2022-05-03T01:30:00+05:30,28.6,77.2,pm25,µg/m³,88\n"+
			"8118,1,New Delhi,2022-05-03T02:30:00+05:30,28.6,77.2,pm25,µg/m³,-999\n"+
			"8118,2,New Delhi,2022-05-03T01:30:00+05:30,28.6,77.2,o3,ppm,0.03\n"),
		"locationid=9/year=2022/month=05/b.csv.gz": gzipped(t, header+
			"9,3,Nowhere,2022-05-03T00:00:00-06:00,0,0,pm25,µg/m³,5\n") + gzipped(t,
			"9,3,Delhi,2022-05-03T00:00:00Z,28.5,77.1,pm25,µg/m³,1200\n"),
	}
	in.refuse(t, Options{}, `"o3" "pm25"`, "--where parameter=o3")
	o := Options{Where: list("parameter=pm25")}
	in.refuse(t, o, "--missing -999")
	o.Missing = list("-999")
	in.expect(t, o, skips{Filtered: 1, MissingCode: 1, AtOrigin: 1}, "77.2 28.6 2022-05-02T20:00:00 88", "77.1 28.5 2022-05-03 1200")
}

func TestEEA(t *testing.T) {
	o := Options{Stations: "meta.csv", Where: list("Validity>0"), TimeZone: "+01:00"}
	for _, content := range []string{testdata(t, "eea.parquet"), zipped(t, zip.Deflate, files{"E1a/SPO.parquet": testdata(t, "eea.parquet")})} {
		in := files{"in": content, "meta.csv": "Sampling Point Id;Longitude;Latitude\nDE/SPO.2;13,4;52,5\nDE/SPO.1;9,99;53,55\n"}
		in.expect(t, o, skips{Filtered: 1}, "9.99 53.55 2022-07-01 12.34", "13.4 52.5 2022-07-01 -0.5", "13.4 52.5 2022-07-01T01:00:00 7")
	}
	one(testdata(t, "eea.parquet")).refuse(t, Options{}, "no columns of coordinates", "--stations")
}

func TestERDDAP(t *testing.T) {
	const rows = "2020-06-01T12:00:00Z,36.5,-122.25,34.1\n2020-06-01T12:00:00Z,36.5,-122.0,NaN\n"
	for _, header := range []string{
		"time,latitude,longitude,sss\nUTC,degrees_north,degrees_east,1e-3\n",
		"time (UTC),latitude (degrees_north),longitude (degrees_east),sss (1e-3)\n",
	} {
		one(header+rows).expect(t, Options{Value: "sss"}, skips{NoValue: 1}, "-122.25 36.5 2020-06-01T12:00:00 34.1")
	}
	one("time,lat,lon,value\nhours since 2020-06-01,degrees_north,degrees_east,K\n36,1,2,3\n").expect(t, Options{}, nil, "2 1 2020-06-02T12:00:00 3")
}

func TestXarray(t *testing.T) {
	in := one(testdata(t, "xarray.parquet"))
	in.refuse(t, Options{}, "--value", `"sst"`)
	in.expect(t, Options{Value: "sst", Where: list("time<2020-01-15", "latitude>=10")}, skips{Filtered: 16, NoValue: 1},
		"0.1 10.1 2020-01-01T12:00:00 0", "179.9 10.1 2020-01-01T12:00:00 1", "180.1 10.1 2020-01-01T12:00:00 2", "359.9 10.1 2020-01-01T12:00:00 3",
		"0.1 10 2020-01-01T12:00:00 4", "179.9 10 2020-01-01T12:00:00 5", "359.9 10 2020-01-01T12:00:00 7")
}

func TestExcel(t *testing.T) {
	one("\ufeffMessungen, Frühjahr 2021;;;\r\n;;;\r\nDatum;Lon;Lat;Value\r\n03.04.2021 08:00;9,99;53,55;1,250\r\n;;;\r\n"+
		"04.04.2021 08:00;9,99;53,55;#N/A\r\n\r\n13.04.2021 08:00;9,99;53,55;-2\r\n;;;\r\n").
		expect(t, Options{TimeZone: "Europe/Berlin"}, skips{EmptyRow: 2, NoValue: 1}, "9.99 53.55 2021-04-03T06:00:00 1.25", "9.99 53.55 2021-04-13T06:00:00 -2")
}

func TestWideTables(t *testing.T) {
	const stations = "id,x,y,height\n7,9000,9000,0\nA,1000,2000,5\n007,3000,4000,6\n"
	rows := list("1000 2000 2021-03-04 1.5 5", "3000 4000 2021-03-04 3 6", "3000 4000 2021-03-06 4 6")
	o := Options{Stations: "stations", Covariates: list("height")}
	files{"in": "date,A,B,007\n2021-03-04,1.5,2,3\n2021-03-06,,2,4\n", "stations": stations}.expect(t, o, skips{NoValue: 1, UnknownStation: 2}, rows...)
	files{"in": ",A,007\n2021-03-04,1.5,3\n2021-03-06,,4\n", "stations": stations}.expect(t, o, skips{NoValue: 1}, rows...)
	files{"in": testdata(t, "wide.parquet"), "stations": stations}.expect(t, o, skips{NoValue: 1}, rows...)
	files{"in": "date,A,007\n2021-03-04,1.5,x3\n", "stations": stations}.refuse(t, o, "in, row 2", `"x3" in column "007"`)
	files{"in": "when,1,2\n2021-03-04,2,1\n2021-03-05,1,1\n", "stations": "id,x,y\n1,1000,0\n2,2000,0\n"}.expect(t, Options{Stations: "stations", Where: list("x>1500")},
		skips{Filtered: 2}, "2000 0 2021-03-04 1", "2000 0 2021-03-05 1")
}
