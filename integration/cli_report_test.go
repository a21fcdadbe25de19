package integration

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/pipeline/job"
)

// A reader looks at reports in a browser.
type reader struct {
	*desk
	*testbed.Browser
}

// view does a run, and opens its report.
func (r reader) view(name, flags string) frame {
	r.Helper()
	r.expect(0, "run --out "+name+" "+flags, job.ReportFile)
	if !slices.ContainsFunc(manifest(r.T, r.path(name)).Files, func(f job.File) bool { return f.Name == job.ReportFile }) {
		r.Errorf("%s: the manifest does not list the report", name)
	}
	r.Open(r.path(name + "/" + job.ReportFile))
	return r.frame(name + "/predictions/*.parquet")
}

func (r reader) text(expression string) string {
	return testbed.Evaluate[string](r.Browser, expression)
}

// wantPage checks the titles of the figures, and that the page has asked for nothing and complained of nothing.
func (r reader) wantPage(figures string, texts ...string) {
	r.Helper()
	if got := r.text(`[...document.querySelectorAll("figcaption")].map(c => c.firstChild.data).join()`); got != figures {
		r.Errorf("the figures are %s, want %s", got, figures)
	}
	page := r.text("document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			r.Errorf("the page does not say %q:\n%s", text, page)
		}
	}
	if bad := regexp.MustCompile(`NaN|undefined|Infinity|%!`).FindString(page); bad != "" {
		r.Errorf("the page says %s:\n%s", bad, page)
	}
	if len(r.Complaints) > 0 || len(r.Requests) != 1 || !strings.HasSuffix(r.Requests[0], job.ReportFile) {
		r.Errorf("the console has %q, and the page asked for %q", r.Complaints, r.Requests)
	}
}

// press presses a key on the slider.
func (r reader) press(key string, code int) {
	r.text(`document.getElementById("slider").focus(), ""`)
	for _, kind := range []string{"rawKeyDown", "keyUp"} {
		r.Call("Input.dispatchKeyEvent", testbed.Arguments{"type": kind, "key": key, "windowsVirtualKeyCode": code})
	}
}

// wantHover points at a map, at shares of its width from the left and of its height from the top. The tip must give
// each of the values, to within its rounding.
func (r reader) wantHover(panel int, across, down float64, want map[string]float64) {
	r.Helper()
	at := testbed.Evaluate[[2]float64](r.Browser, fmt.Sprintf(`{
		const canvas = document.querySelectorAll("#maps canvas")[%d];
		canvas.scrollIntoView();
		const box = canvas.getBoundingClientRect();
		[box.left + %g * box.width, box.top + %g * box.height]
	}`, panel, across, down))
	r.Call("Input.dispatchMouseEvent", testbed.Arguments{"type": "mouseMoved", "x": at[0], "y": at[1]})
	tip := strings.ReplaceAll(r.text(`document.getElementById("tip").textContent`), "−", "-")
	for name, value := range want {
		_, rest, _ := strings.Cut(tip+"\n", "\n"+name+" ")
		number, _, _ := strings.Cut(rest, "\n")
		if got, err := strconv.ParseFloat(number, 64); err != nil || math.Abs(got-value) > 0.01 {
			r.Errorf("the tip says %q, want %s %.3f", tip, name, value)
		}
	}
}

// estimatesAt returns the mean and sd of the one row at a place and a time.
func (d *desk) estimatesAt(f frame, xName, yName string, x, y, time float64) map[string]float64 {
	d.Helper()
	for i := range f["mean"] {
		if f[xName][i] == x && f[yName][i] == y && (f["time"] == nil || f["time"][i] == time) {
			return map[string]float64{"mean": f["mean"][i], "sd": f["sd"][i]}
		}
	}
	d.Fatalf("there is no prediction at %g, %g", x, y)
	return nil
}

// onGlobe moves the network to the sphere: each 100 km become so many degrees, from a corner.
func onGlobe(west, south, width, height float64) []reading {
	return changed(network(), func(r *reading) {
		r.x, r.y = math.Remainder(west+width*r.x/1e5, 360), south+height*r.y/1e5
	})
}

func TestReportInABrowser(t *testing.T) {
	d := newDesk(t)
	r := reader{d, testbed.StartBrowser(t)}
	const square = " --bbox 0,0,100000,100000"
	d.table("in.csv", inMetres, network())

	// The slider changes the map, and the map has the right value at the right place.
	f := r.view("stations", quick+square+" --tile 50km")
	r.press("Home", 36)
	const picture = `document.querySelector("#maps canvas").toDataURL()`
	first := r.text(picture)
	r.press("ArrowRight", 39)
	if when := r.text(`document.getElementById("when").textContent`); when != "2 Jan 2024" || r.text(picture) == first {
		t.Errorf("after a step of the slider the map is of %s, and has changed: %t", when, r.text(picture) != first)
	}
	r.wantHover(0, 0.25, 0.15, d.estimatesAt(f, "x", "y", 25e3, 85e3, micros(january(2))))
	r.text(`document.getElementById("show-tiles").click(), document.getElementById("stretch").click(), ""`)
	r.wantPage("Mean,Standard deviation,A,B,C,D,Tiles", "40 stations from 1 January 2024 to 8 January 2024", "a range of 80\u00a0km", "4 tiles")

	// A user's names stay text, in a run that fits its model.
	const name = "</script><script>window.ran=1</script><img/src=absent.png><!--"
	d.table("<b>.csv", "time,x,y,"+name+",<i>", network(), func(r reading) string { return decimal(math.Cos(r.x)) })
	r.view("names", "--in <b>.csv --at <b>.csv --covariates <i> --value "+name)
	r.wantPage("Mean,Standard deviation,A,B,C,D,Variogram in space,Variogram in time,Calibration,Tiles", "held-out RMSE", "“"+name+"” from <b>.csv", "<i>", "The model was fitted")
	if got := r.text(`[window.ran, document.scripts.length, document.querySelectorAll("img, b, i").length].join()`); got != ",2,0" {
		t.Errorf("a name became markup: %s", got)
	}

	// Gridded readings get a map of their own, here with a gap, a mask and no time.
	grid := "x,y,value\n"
	for k := range 400 {
		if i, j := k%20, k/20; i/5 != 1 || j/5 != 1 {
			grid += fmt.Sprintf("%d,%d,%g\n", 5000*i, 5000*j, float64(i+20*j)/200)
		}
	}
	d.write("grid.csv", grid)
	d.write("mask.geojson", `{"type":"Polygon","coordinates":[[[-9000,-9000],[160000,-9000],[-9000,160000],[-9000,-9000]]]}`)
	f = r.view("grid", "--in grid.csv --model plane.json --mask mask.geojson")
	want := d.estimatesAt(f, "x", "y", 15e3, 80e3, 0)
	want["reading"] = (3 + 20*16) / 200.0
	r.wantHover(1, 3.5/20, 3.5/20, want)
	r.wantPage("Readings,Mean,Standard deviation,Tiles", "in the mask")

	d.table("dateline.csv", inDegrees, onGlobe(179.5, 50, 1, 1))
	f = r.view("dateline", "--in dateline.csv --model sphere.json --cell 0.25deg --bbox 179.5,50,-179.5,51")
	r.press("End", 35)
	r.wantHover(0, 0.87, 0.87, d.estimatesAt(f, "lon", "lat", -179.625, 50.125, micros(january(8))))
	r.wantPage("Mean,Standard deviation,A,B,C,D,Tiles", "179.8°E", "179.8°W")

	d.table("globe.csv", inDegrees, onGlobe(-180, -80, 360, 160))
	d.write("globe.json", strings.Replace(d.read("sphere.json"), "80km", "2000km", 1))
	r.view("globe", "--in globe.csv --model globe.json --cell 10deg --bbox -180,-90,180,90")
	r.wantPage("Mean,Standard deviation,A,B,C,D,Tiles", "of the predictions are just the prior", "120°W")

	// Targets that each have their own time and place are shown by stretches of time, and make no series.
	d.table("track.csv", inMetres, changed(network(), func(r *reading) {
		r.time, r.x = r.time.Add(time.Duration(r.y)*time.Second), r.x+float64(r.time.Day())
	}))
	r.view("track", "--in in.csv --model plane.json --at track.csv")
	r.wantPage("Mean,Standard deviation,Tiles", " UTC to ")

	d.table("one.csv", inMetres, network()[:1])
	r.view("one", "--in in.csv --model plane.json --no-sd --at one.csv")
	r.wantPage("Mean,Tiles", "no standard deviations")
}
