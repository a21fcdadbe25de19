package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tilekrige/tilekrige/pipeline/job"
)

// The work files lie in one flat directory, since a commit syncs every directory above its file.
const (
	workDir = "work"
	jobFile = workDir + "/job.json"
)

var (
	taskName = regexp.MustCompile(`^\d+@[0-9a-f]{16}$`)
	workName = regexp.MustCompile(`^work/(job\.json|[a-z]+-[0-9a-f]{16}[-.][-.a-z0-9]+)$`)
	partName = regexp.MustCompile(`^` + job.PredictionsDir + `/part-\d{5,}(-[-\dTZ]+)?\.parquet$`)
)

// isWork reports whether a file has a name that the stages give their work files.
func isWork(name string) bool { return workName.MatchString(name) }

// isStageFile reports whether a file is one that the tasks of a stage write.
func isStageFile(name, kind string) bool {
	return isWork(name) && strings.HasPrefix(name, workDir+"/"+kind+"-")
}

// isResult reports whether a file has the name of a run's result.
func isResult(name string) bool {
	return partName.MatchString(name) || slices.Contains([]string{job.ManifestFile, job.ModelFile, job.ReportFile}, name)
}

// predictionsName names a file of predictions by its place in their order, and by its first time if it has one.
func predictionsName(index int, first *time.Time) string {
	stamp := ""
	if first != nil {
		stamp = first.Format("-20060102T150405Z")
	}
	return fmt.Sprintf("%s/part-%05d%s.parquet", job.PredictionsDir, index, stamp)
}
