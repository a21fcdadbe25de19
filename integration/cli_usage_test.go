package integration

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tilekrige/tilekrige/integration/testbed"
	"github.com/tilekrige/tilekrige/pipeline"
)

func TestMistakesExitWith2AndLeaveNothing(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.write("cell.csv", strings.Replace(d.read("in.csv"), "\n", "\n2024-01-01T00:00:00Z,5000,5000,1.2.3\n", 1))
	d.write("untimed.csv", "x,y\n5000,5000\n")
	d.write("degrees.csv", "time,lon,lat\n2024-01-01,5,50\n")
	d.write("typo.yaml", "cel: 5km\n")
	for flags, texts := range map[string][]string{
		"":                                     {"--in is missing"},
		"--in nothing.csv":                     {"nothing.csv", "no such file"},
		"--in in.csv extra.csv":                {"unexpected argument"},
		"--in in.csv --colour red":             {"colour", "--help"},
		"--in in.csv --value pm10":             {"in.csv", "pm10"},
		"--in cell.csv":                        {"cell.csv", "2", "1.2.3"},
		"--in in.csv --cell 5":                 {"--cell 5", "km"},
		"--in in.csv --cell 1deg":              {"give a length"},
		"--in in.csv --tile 0km":               {"--tile"},
		"--in in.csv --from 03/04/2021":        {"--from", "2021-03-04"},
		"--in in.csv --from 2025 --to 2024":    {"--to is before --from"},
		"--in in.csv --transform cube":         {"log, sqrt"},
		"--in in.csv --seed -1":                {"--seed"},
		"--in in.csv --model in.csv":           {"not a model file"},
		"--in in.csv --model sphere.json":      {"degrees", "metres"},
		"--in in.csv --at untimed.csv":         {"untimed.csv", "time"},
		"--in in.csv --at degrees.csv":         {"degrees.csv"},
		"--in in.csv --at in.csv --cell 5km":   {"do not apply"},
		"--in in.csv --covariates x":           {"--covariate-grid"},
		"--in in.csv --mask plane.json":        {"no Polygon"},
		"--in in.csv --config typo.yaml":       {"typo.yaml", "line 1", "cel"},
		"--in in.csv --cell 1km --max-rows 99": {"--max-rows"},
		quick + " --transform log":             {"--model has its own"},
	} {
		d.expect(2, "run --out out "+flags, texts...)
		if left := contents(t, d.path("out")); len(left) > 0 {
			t.Fatalf("%s left %v", flags, slices.Collect(maps.Keys(left)))
		}
	}
	d.expect(0, "run --out out"+quick)
	d.expect(2, "run"+quick, "--out is missing")
	d.expect(2, "map", `no command "map"`)
	d.expect(2, "fit --in in.csv --nats nats://127.0.0.1:"+testbed.Port(t), "--work")
}

func TestFlagsOverrideVariablesWhichOverrideTheConfig(t *testing.T) {
	d := newDesk(t)
	d.table("a,b.csv", inMetres, network()[:40])
	d.table("c.csv", inMetres, network()[40:])
	d.write("job.yaml", "in: ['a,b.csv', c.csv]\nmodel: plane.json\nbbox: [0, 0, 100000, 100000]\ncell: 50km\nto: 2024-01-02\nno-sd: true\nworkers: 1\nfolds: 3\n")
	want := func(flags string, side int) {
		t.Helper()
		s := summaryOf[pipeline.PlanSummary](d, "plan "+flags)
		if s.Output.Grid.NX != side || len(s.Output.Times) != 2 || slices.Contains(s.Output.Columns, "sd") || s.Readings.Used != 320 {
			t.Errorf("%v plan %s: got %+v from %d readings, want %d cells across", d.env, flags, s.Output, s.Readings.Used, side)
		}
	}
	want("--config job.yaml", 2)
	d.env = []string{"TILEKRIGE_CELL=25km", "TILEKRIGE_CONFIG=job.yaml"}
	want("", 4)
	want("--cell 20km", 5)
}

func TestEveryFlagHasAVariableAndIsDocumented(t *testing.T) {
	d, manual := newDesk(t), string(must(os.ReadFile("../docs/commands.md")))
	for _, command := range []string{"run", "fit", "plan", "validate", "simulate"} {
		help, _ := d.expect(0, command+" --help")
		flags := regexp.MustCompile(`(?m)^\s+--([a-z-]+).*$`).FindAllStringSubmatch(help, -1)
		if len(flags) < 10 {
			t.Errorf("the help of %s lists %d flags", command, len(flags))
		} else if first := flags[0][1]; first != "in" && first != "out" {
			t.Errorf("the help of %s starts with --%s", command, first)
		}
		for _, flag := range flags {
			variable := "$TILEKRIGE_" + strings.ToUpper(strings.ReplaceAll(flag[1], "-", "_"))
			if flag[1] != "help" && (!strings.Contains(flag[0], variable) || !regexp.MustCompile("`--"+flag[1]+"[ `]").MatchString(manual)) {
				t.Errorf("%s --%s lacks its variable, or its entry in the manual", command, flag[1])
			}
		}
	}
}

// wantUntouched runs a command that must be refused, and must leave the directory out as it was.
func (d *desk) wantUntouched(line string, texts ...string) {
	d.Helper()
	before, entries := contents(d.T, d.path("out")), len(must(os.ReadDir(d.path("out"))))
	d.expect(2, line, texts...)
	if !maps.EqualFunc(before, contents(d.T, d.path("out")), slices.Equal) || entries != len(must(os.ReadDir(d.path("out")))) {
		d.Errorf("coordinator %s changed the directory", line)
	}
}

func TestSomeoneElsesFilesAreRefused(t *testing.T) {
	for _, name := range []string{"thesis.tex", "model.json", "manifest.json", "work/job.json", "predictions/part-00000.parquet"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.table("in.csv", inMetres, network())
			d.write("out/"+name, `{"format_version": 1}`)
			d.wantUntouched("run --out out"+quick, name, "did not write")
			d.wantUntouched("run --out out --overwrite"+quick, name)
			d.wantUntouched("plan --work out --overwrite"+quick, name)
			d.expect(2, "run --out out/"+name+quick, "is a file")
		})
	}
}

func TestAnotherRunIsReplacedOnlyOnRequest(t *testing.T) {
	d := newDesk(t)
	d.table("in.csv", inMetres, network())
	d.expect(0, "run --out out"+quick)
	first := d.read("out/manifest.json")
	if d.expect(0, "run --out out --workers 1"+quick, "finished already"); d.read("out/manifest.json") != first {
		t.Error("a finished run was done again")
	}
	d.write("out/notes.txt", "mine")
	d.wantUntouched("run --out out --from 2024-01-03"+quick, "other settings", "--overwrite")
	d.wantUntouched("plan --work out --overwrite"+quick, "holds a run")
	d.wantUntouched("run --out out --overwrite --in out/predictions", "would replace")
	d.wantUntouched("run --out out --overwrite --from 2030 --to 2031 --step 0.001s"+quick, "times")
	d.table("in.csv", inMetres, network()[40:])
	d.wantUntouched("run --out out"+quick, "an earlier version of", "in.csv")

	d.expect(0, "run --out out --overwrite --in in.csv --cell 10km --model out/model.json")
	if f := d.frame("out/predictions/*"); len(f["time"]) != 7*121 || d.read("out/notes.txt") != "mine" {
		t.Errorf("%d rows after --overwrite", len(f["time"]))
	}
	d.write("out/predictions/mine.parquet", "mine")
	d.wantUntouched("run --out out --overwrite"+quick, "mine.parquet")
}

func TestDamagedResultIsMadeAgain(t *testing.T) {
	d := newDesk(t)
	d.table("data/in.csv", inMetres, network())
	const line = "run --in data --out data/out --model plane.json --cell 10km" // its results are not taken for input
	d.expect(0, line)
	name := "data/out/" + manifest(t, d.path("data/out")).Predictions[0].Name
	whole := d.read(name)
	d.write(name, whole[:len(whole)/2]+"x"+whole[len(whole)/2+1:])
	if d.expect(0, line); d.read(name) != whole {
		t.Error("the damaged file was left")
	}
}

func TestCPUProfile(t *testing.T) {
	d := newDesk(t)
	if d.expect(0, "simulate --layout stations --out in.csv --cpu-profile cpu.prof"); !strings.HasPrefix(d.read("cpu.prof"), "\x1f\x8b") {
		t.Error("the profile is not in pprof's format")
	}
}

func TestUnfinishedJobOutlivesMistakes(t *testing.T) {
	d, server := newDesk(t), startCluster(t)
	d.table("in.csv", inMetres, network())
	d.expect(1, "run --out out --worker-wait 1ms --lease 1s --nats "+server.url()+quick, "no workers")
	d.wantUntouched("run --out out --seed 2"+quick, "unfinished job", "--overwrite")
	d.expect(2, "run --out out --max-rows 1"+quick, "--max-rows")
	if s := summaryOf[pipeline.RunSummary](d, "run --out out"+quick); s.Stages[0].Reused == 0 {
		t.Errorf("the work was lost: %+v", s.Stages)
	}
}

func TestInterruptSaysHowToResume(t *testing.T) {
	d, server := newDesk(t), startCluster(t)
	d.table("in.csv", inMetres, network())
	run := testbed.Start(t, nil, binary(t, "coordinator"), "run", "--in", d.path("in.csv"), "--out", d.path("out"), "--nats", server.url())
	run.AwaitOutput("stage running") // with no worker, for ever
	run.Signal(os.Interrupt)
	run.Expect(130, "repeat the command")
}
