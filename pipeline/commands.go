package pipeline

import (
	"context"
)

// Fit fits a model to the readings, and writes it to the file at location unless that is empty.
func Fit(ctx context.Context, r Request, location string, o Options) (*FitSummary, error) {
	var file *OutputFile
	if location != "" {
		var err error
		// An older model is replaced without asking, as nothing else could be meant.
		if file, err = NewOutputFile(ctx, "out", location, o.Overwrite || holdsModel(ctx, location)); err != nil {
			return nil, err
		}
	}
	summary := &FitSummary{Out: location}
	_, err := conduct(ctx, commandFit, r, o, func(ctx context.Context, s *session) error {
		src, account, err := s.survey(ctx, s.layout)
		if err != nil {
			return err
		}
		set := &training{rows: src.dataset, census: src.census}
		if err := s.train(ctx, set); err != nil {
			return err
		}
		summary.Readings, summary.Fit = *account, set.Summary
		if summary.Model, err = set.Model.Marshal(); err != nil || file == nil {
			return err
		}
		return file.WriteAll(ctx, summary.Model)
	})
	if err != nil {
		return nil, err
	}
	return summary, nil
}

// Plan says what [Run] would do. It reads the input, and fits a model unless r gives one, but solves nothing.
func Plan(ctx context.Context, r Request, o Options) (*PlanSummary, error) {
	var summary *PlanSummary
	_, err := conduct(ctx, commandPlan, r, o, func(ctx context.Context, s *session) error {
		p, account, err := s.design(ctx)
		if err == nil {
			summary = summarisePlan(p, account, s.spec.Settings)
		}
		return err
	})
	return summary, err
}
