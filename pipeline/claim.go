package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/store"
)

// A store is ours if it has a job file or a manifest. One of the two is there for as long as any result is, and even
// then only files with our names are ever removed.

// holdings is what a store holds.
type holdings struct {
	job      *storedJob    // nil if there is none, and empty if it cannot be read
	manifest *job.Manifest // likewise
}

// examine looks at the store, and fails if the job may not use it.
func (s *session) examine(ctx context.Context) (h holdings, err error) {
	place, flag := s.store.Location(), "--work"
	if s.spec.Command == commandRun {
		flag = "--out"
	}
	if info, err := os.Stat(place); err == nil && !info.IsDir() {
		return h, badInput("%s %s is a file: give a directory", flag, place)
	}
	entries, err := s.store.List(ctx, ".")
	if err != nil {
		return h, err
	}
	if h.job, err = readSealed[storedJob](ctx, s.store, jobFile); errors.Is(err, store.ErrCorrupt) && len(entries) > 0 {
		// A job.json among no other work files of ours may be anyone's.
		if slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name != jobFile && isWork(e.Name) }) {
			h.job = new(storedJob)
		}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	text, err := store.ReadFile(ctx, s.store, job.ManifestFile)
	if err == nil {
		if h.manifest, err = job.ParseManifest(text); err != nil && !errors.Is(err, job.ErrForeign) {
			h.manifest = new(job.Manifest)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}

	marked := h.job != nil || h.manifest != nil
	for _, e := range entries {
		ours := isWork(e.Name) && (marked || e.Name != jobFile)
		if marked {
			// Other files may lie beside a run, but one among the predictions would be read as part of them.
			ours = isResult(e.Name) || !strings.HasPrefix(e.Name, job.PredictionsDir+"/") || strings.HasPrefix(path.Base(e.Name), ".")
		}
		if !ours {
			return h, badInput("%s %s holds %s, which tilekrige did not write: give a new or empty directory", flag, place, e.Name)
		}
	}
	switch {
	case s.spec.Command != commandRun && (h.manifest != nil || (h.job != nil && h.job.Spec != nil && h.job.Spec.Command == commandRun)):
		return h, badInput("--work %s holds a run: give a new or empty directory", place)
	case s.Overwrite:
	case h.manifest != nil && h.manifest.Fingerprint != s.fingerprint:
		return h, badInput("%s %s holds a finished run with %s: give another directory, or --overwrite to replace it",
			flag, place, s.difference(&job.Spec{Settings: h.manifest.Settings, Inputs: h.manifest.Inputs}))
	case h.job != nil && (h.job.Fingerprint != s.fingerprint || h.job.Version != job.FormatVersion):
		return h, badInput("%s %s holds an unfinished job with %s: repeat its command to resume it, give another directory, or --overwrite to replace it",
			flag, place, s.difference(h.job.Spec))
	}
	return h, nil
}

// difference says how another job differs from this one.
func (s *session) difference(other *job.Spec) string {
	if other == nil || other.Inputs.Readings == nil {
		return "a record that this build cannot read"
	}
	mine, theirs := s.spec.Inputs.All(), other.Inputs.All()
	for i := range min(len(mine), len(theirs)) {
		if mine[i] != theirs[i] && mine[i].Location == theirs[i].Location {
			return "an earlier version of " + mine[i].Location
		}
	}
	if !slices.Equal(mine, theirs) {
		return "other input files"
	}
	return "other settings or another model"
}

// claim makes the locked store this job's, and returns the job's id. If the store has the job's finished results it
// sets s.finished instead. Another run's finished results stay until [session.commit].
func (s *session) claim(ctx context.Context) (id string, err error) {
	h, err := s.examine(ctx)
	if err != nil {
		return "", err
	}
	if h.manifest != nil && !s.Overwrite {
		err := s.verify(ctx, h.manifest)
		if err == nil {
			s.finished = h.manifest
		}
		if !isDamage(err) {
			return "", err
		}
		s.Log.Warn("a result is damaged or gone; running the job again", "cause", err)
	}
	if h.job != nil && h.job.Fingerprint == s.fingerprint && h.job.Version == job.FormatVersion {
		s.Log.Info("resuming an unfinished job", "store", s.store.Location())
		return h.job.ID, nil
	}
	if h.job != nil && h.manifest == nil {
		if err := s.removeResults(ctx, nil); err != nil {
			return "", err
		}
	}
	id, s.tentative = rand.Text(), true
	if err := s.writeJob(ctx, id); err != nil {
		return "", err
	}
	return id, s.remove(ctx, workDir, func(name string) bool { return isWork(name) && name != jobFile })
}

func (s *session) writeJob(ctx context.Context, id string) error {
	return writeSealed(ctx, s.store, jobFile, &storedJob{job.FormatVersion, id, s.fingerprint, s.spec})
}

// verify checks every file of a finished run.
func (s *session) verify(ctx context.Context, m *job.Manifest) error {
	for _, f := range m.AllFiles() {
		if err := store.Verify(ctx, s.store, store.Info(f)); err != nil {
			return err
		}
	}
	return nil
}

// commit removes the results of any finished run that this one replaces, its manifest first.
func (s *session) commit(ctx context.Context) error {
	s.tentative = false
	f, err := s.store.Open(ctx, job.ManifestFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f.Close()
	if err := s.store.Remove(ctx, job.ManifestFile); err != nil {
		return err
	}
	return s.removeResults(ctx, nil)
}

// removeResults removes the results other than those to keep. The model file stays if the job was given a model,
// since it may be that very file, which a resumed run must find again.
func (s *session) removeResults(ctx context.Context, keep map[string]bool) error {
	return s.remove(ctx, ".", func(name string) bool {
		return isResult(name) && !keep[name] && (name != job.ModelFile || s.spec.Model == nil)
	})
}

// removeWork removes the work files, and the job file before them so that late workers can add no more. The job file
// stays if it is all that marks some results as ours.
func (s *session) removeWork(ctx context.Context) error {
	entries, err := s.store.List(ctx, ".")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e store.Entry) bool { return isResult(e.Name) }) &&
		!slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name == job.ManifestFile }) {
		return nil
	}
	if err := s.store.Remove(ctx, jobFile); err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e store.Entry) bool { return strings.HasPrefix(e.Name, workDir+"/") && !isWork(e.Name) }) {
		return s.remove(ctx, workDir, isWork)
	}
	return s.store.RemoveAll(ctx, workDir)
}

// remove removes the chosen files below dir.
func (s *session) remove(ctx context.Context, dir string, chosen func(name string) bool) error {
	entries, err := s.store.List(ctx, dir)
	for _, e := range entries {
		if err == nil && chosen(e.Name) {
			err = s.store.Remove(ctx, e.Name)
		}
	}
	return err
}
