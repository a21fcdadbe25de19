package readings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxNumber leaves room for predictions and their deviations in a float32.
const maxNumber = 1e30

// Check returns an Error for the faults that only the whole input shows: no
// usable row, a mix of quantities, a code for missing values that was not
// declared, an absurd number, and degrees in x and y. Total is the merged tally of all splits.
func (l *Layout) Check(total Tally) error {
	for _, check := range []func(*Tally) *Error{l.checkRows, l.checkQuantities, l.checkCodes, l.checkPlaces} {
		if e := check(&total); e != nil {
			if len(l.Sources) == 1 {
				return blame(e, l.Sources[0].label())
			}
			return e
		}
	}
	return nil
}

func (l *Layout) checkRows(t *Tally) *Error {
	if t.Used > 0 {
		return nil
	}
	if t.Rows == 0 {
		return fault("check that the export is complete", "the input has no rows")
	}
	var counts []string
	for _, reason := range slices.Sorted(maps.Keys(t.Skipped)) {
		counts = append(counts, fmt.Sprintf("%d %s", t.Skipped[reason], reason))
	}
	remedy := "check the columns chosen, --where and --missing"
	if t.Skipped[UnknownStation] > 0 {
		remedy = "check --station-id, and that ids such as " + t.UnknownID + " are spelled alike in both files, leading zeros too"
	}
	return fault(remedy, "none of the %d rows can be used (%s)", t.Rows, strings.Join(counts, ", "))
}

func (l *Layout) checkQuantities(t *Tally) *Error {
	for _, column := range slices.Sorted(maps.Keys(t.Quantities)) {
		if texts := t.Quantities[column]; len(texts) > 1 {
			return fault("pick one with --where "+quote(column+"="+texts[0])+", or list those that belong together, as in "+quote(column+"=A|B"),
				"the input mixes several kinds of reading: column %.40q has %.40q", column, texts)
		}
	}
	return nil
}

func (l *Layout) checkCodes(t *Tally) *Error {
	type column struct {
		spread     *Spread
		name, role string
	}
	columns := []column{{&t.Value, l.Names.Value, "value"}, {&t.ErrorSD, l.Names.ErrorSD, l.Options.ErrorSD}}
	for i, c := range l.Covariates[:min(len(l.Covariates), len(t.Covariates))] {
		columns = append(columns, column{&t.Covariates[i], c.Name, c.Name})
	}
	if !l.Geographic && !l.Options.Targets { // a target may be anywhere
		columns = append(columns, column{&t.X, l.Names.X, "x"}, column{&t.Y, l.Names.Y, "y"})
	}
	for i, c := range columns {
		declared := codesFor(l.Options.Real, true, c.name, c.role)
		for _, code := range c.spread.Codes {
			if !c.spread.isFar(code.Value) || declared.hasNumber(code.Value) {
				continue
			}
			flag := missingFlag(c.name, code.Value)
			if i == 0 {
				flag = "--missing " + formatNumber(code.Value)
			}
			e := fault("give "+flag+" if it stands for no value, or "+strings.Replace(flag, "--missing", "--real", 1)+" if it is real",
				"%s in column %.40q (%d of %d rows) lies far from the others, which run from %s to %s",
				formatNumber(code.Value), c.name, code.Count, t.Used, formatNumber(c.spread.Min), formatNumber(c.spread.Max))
			e.File, e.Row = code.File, code.Row
			return e
		}
		if lo, hi := c.spread.Min, c.spread.Max; max(-lo, hi) > maxNumber {
			return fault("correct it, rescale the column, or give --missing the number if it stands for no value",
				"column %.40q runs from %s to %s, beyond the limit of ±%g", c.name, formatNumber(lo), formatNumber(hi), maxNumber)
		}
	}
	return nil
}

// isFar reports whether a code is further from the other numbers than they are
// spread, or is a large negative among numbers that hardly go below zero.
func (s *Spread) isFar(code float64) bool {
	if !s.Any {
		return false
	}
	// A few numbers close together say little about how far they may range.
	spread := max(s.Max-s.Min, math.Abs(code)/5)
	return code-s.Max > spread || s.Min-code > spread || code <= -99 && s.Min > code/10
}

func (l *Layout) checkPlaces(t *Tally) *Error {
	if x, y := t.X.size(), t.Y.size(); l.Geographic || l.Options.Metres || max(x, y) > 360 || min(x, y) > 90 {
		return nil
	}
	return fault(degreesRemedy(l.Names.X, l.Names.Y), "%.40q and %.40q are small enough to be degrees, and x and y are metres", l.Names.X, l.Names.Y)
}

func degreesRemedy(x, y string) string {
	return "give --lon " + quote(x) + " --lat " + quote(y) + " if they are degrees, or --metres if they are metres"
}

func missingFlag(column string, code float64) string {
	return "--missing " + quote(column+"="+formatNumber(code))
}

// formatNumber writes v so that --missing finds it, in float32 too.
func formatNumber(v float64) string {
	bits, notation := 64, byte('g')
	if short, err := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 7, 32), 32); err == nil && short == v {
		bits = 32
	}
	if size := math.Abs(v); size >= 1e-4 && size < 1e12 {
		notation = 'f'
	}
	return strconv.FormatFloat(v, notation, -1, bits)
}

// looksLikeCode reports whether v is one of the numbers that archives, loggers
// and libraries write for a missing value.
func looksLikeCode(v float64) bool {
	size := math.Abs(v)
	// The largest float32 and float64, and NetCDF's fill value, to any precision.
	return size >= 9 && knownCodes()[float32(v)] || size >= 3.4e38 && size <= 3.41e38 || size >= 1.79e308 || size >= 9.969e36 && size <= 9.97e36
}

var knownCodes = sync.OnceValue(func() map[float32]bool {
	known := map[float32]bool{}
	for _, v := range []float32{
		-99, -9.99, -9.999, -999.25, -888, -777, -8888, -7777, -6999, -7999, 8888, 7777,
		-32768, -32767, 32767, 65535, math.MinInt32, math.MaxInt32, math.MaxUint32,
	} {
		known[v] = true
	}
	// 99.9, 999, 9999.9 and the like.
	for whole := 2; whole <= 9; whole++ {
		for decimals := max(0, 3-whole); whole+decimals <= 9 && decimals <= 4; decimals++ {
			v := float32(math.Pow10(whole) - math.Pow10(-decimals))
			if whole+decimals <= 7 || decimals == 0 { // float32 rounds longer ones up
				known[v], known[-v] = true, true
			}
		}
	}
	for _, exponent := range []int{15, 20, 30, 31, 32, 33, 34, 35, 36, 37, 38} {
		v := float32(math.Pow10(exponent))
		known[v], known[-v] = true, true
	}
	return known
})
