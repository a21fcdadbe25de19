package readings

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/arrowio/internal/cells"
	"github.com/tilekrige/tilekrige/arrowio/internal/parse"
)

// settle decides from the samples how a source writes numbers and times.
func (in *inspector) settle(src *Source, b *binder) (err error) {
	if src.Numbers, err = b.decimalMark(b.ownColumns()); err != nil {
		return err
	}
	if src.StationNumbers, err = b.decimalMark(b.stationColumns()); err != nil {
		return blame(err, in.stations.label)
	}
	for i, c := range b.Covariates {
		for _, cell := range b.samples[c] {
			if isNumber(cell) {
				in.votes[i]--
			} else {
				in.votes[i]++
			}
		}
	}
	src.DateOrder = parse.Order(in.settings.DateOrder)
	if b.Time == nil {
		return nil
	}
	first := b.Time[0]
	if kind := b.fields[first].Kind; len(b.Time) == 1 && !kind.IsTime() && (kind != cells.Text || b.most(first, isNumber) || len(b.samples[first]) == 0) {
		src.TimeUnit = in.settings.TimeUnit
		if _, ok := parse.ScaleOf(b.units[first]); ok && src.TimeUnit == "" && strings.Contains(b.units[first], " since ") {
			src.TimeUnit = b.units[first]
		}
	}
	if src.DateOrder == "" {
		var example string
		if src.DateOrder, example = orderAmong(b.samples[first]); src.DateOrder == "" && example != "" {
			in.undated[len(in.layout.Sources)] = example
		}
	}
	return nil
}

// decimalMark weighs the numbers in those columns of a scope that are in use.
func (b *binder) decimalMark(in scope) (parse.Numbers, error) {
	if mark := b.settings.Decimal; mark != "" {
		return parse.Numbers{Comma: mark == "comma", Grouped: true}, nil
	}
	var count [parse.EitherMark + 1]int
	var doubtful string
	for _, c := range slices.Concat([]int{b.X, b.Y, b.Value, b.ErrorSD}, b.Covariates, b.Where, b.Wide) {
		if c < in.from || c >= in.to {
			continue
		}
		for _, cell := range b.samples[c] {
			mark := parse.MarkOf(cell)
			if mark == parse.EitherMark {
				if doubtful = cell; b.Geographic && (c == b.X || c == b.Y) {
					mark = parse.CommaMark // degrees have no thousands
				}
			}
			count[mark]++
		}
	}
	if count[parse.EitherMark] > 0 && count[parse.PointMark]+count[parse.CommaMark] == 0 {
		return parse.Numbers{}, fault("give --decimal comma if it marks decimals, or --decimal point if it groups thousands",
			"the comma in %q could mean two things", doubtful)
	}
	return parse.Numbers{Comma: count[parse.CommaMark] > count[parse.PointMark]}, nil
}

// orderAmong returns the order that the first telling date proves or, if none
// does, a date that needs one.
func orderAmong(dates []string) (order parse.Order, example string) {
	for i, date := range dates {
		if i > 0 && date == dates[i-1] {
			continue
		}
		order, needed := parse.OrderOf(strings.TrimSpace(date))
		if order != "" {
			return order, ""
		}
		if needed && example == "" {
			example = date
		}
	}
	return "", example
}

// settleDateOrder gives each source whose sample left the order open that of its
// own later rows or, failing that, the one that all other sources share.
func (in *inspector) settleDateOrder(ctx context.Context, open Opener) error {
	sources := in.layout.Sources
	undated := slices.Sorted(maps.Keys(in.undated))
	for _, i := range undated {
		if err := in.scanDates(ctx, open, i); err != nil {
			return err
		}
	}
	proved := map[parse.Order]bool{}
	for _, s := range sources {
		proved[s.DateOrder] = true
	}
	for _, i := range undated {
		switch {
		case sources[i].DateOrder != "":
		case proved[parse.DMY] == proved[parse.MDY]:
			return blame(unknownOrder(in.undated[i]), sources[i].label())
		case proved[parse.DMY]:
			sources[i].DateOrder = parse.DMY
		default:
			sources[i].DateOrder = parse.MDY
		}
	}
	return nil
}

func unknownOrder(date string) *Error {
	return fault("give --date-order dmy, mdy or ymd", "nothing shows the order of day, month and year in dates such as %.40q", date)
}

// scanDates reads the dates of a source until one proves their order.
func (in *inspector) scanDates(ctx context.Context, open Opener, source int) error {
	src := &in.layout.Sources[source]
	return src.withTable(ctx, open, func(f *openFile, table cells.Table) error {
		v, dates := newView(table.Fields(), src.label(), in.stations), src.Columns.Time[0]
		for _, split := range in.layout.Splits {
			if split.Source != source {
				continue
			}
			err := v.read(table, split.Part, []int{dates}, func(_ *cells.Block, columns []cells.Column) error {
				if src.DateOrder, _ = orderAmong(columns[dates].Text); src.DateOrder != "" {
					return errEnough
				}
				return nil
			})
			if errors.Is(err, errEnough) {
				break
			}
			if err != nil {
				return src.blameIn(f, split.Part, err)
			}
		}
		return nil
	})
}
