// Package report writes report.html: one file that shows a run's maps, model and checks, and needs no network.
//
// Words and tables are written here. The pictures are drawn in the browser, by the scripts in assets, from the
// [preview] of the run that the page holds as JSON.
package report

import (
	"bufio"
	"embed"
	"encoding/json"
	"html/template"
	"io"
	"sync"

	"github.com/tilekrige/tilekrige/pipeline/job"
	"github.com/tilekrige/tilekrige/pipeline/report/preview"
	"github.com/tilekrige/tilekrige/solver/model"
)

// Run is all that a report shows.
type Run struct {
	// Manifest need not list the files yet.
	*job.Manifest
	Model               *model.Model
	Plan                *preview.Plan
	Predicted, Observed preview.Layer
}

//go:embed assets
var assets embed.FS

var body = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(assets, "assets/page.html")) })

// The policy has the browser refuse every request, whatever the page holds.
const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
`

// Write writes the page, which is under 10 MB.
func (r *Run) Write(to io.Writer) error {
	w, words := bufio.NewWriter(to), r.words()
	// Flush returns the first error of any write.
	put := func(text string, files ...string) {
		_, _ = w.WriteString(text)
		for _, name := range files {
			asset, _ := assets.ReadFile("assets/" + name)
			_, _ = w.Write(asset)
		}
	}
	put(head+"<title>"+template.HTMLEscapeString(words.Title)+"</title>\n<style>\n", "style.css")
	put("</style>\n</head>\n<body>\n")
	if err := body().Execute(w, words); err != nil {
		return err
	}
	// The encoder escapes "<", so no text in the data can end its element.
	put(`<script type="application/x-ndjson" id="data">`)
	if err := r.pictures().encode(json.NewEncoder(w)); err != nil {
		return err
	}
	put("</script>\n<script>\n\"use strict\";\n", "values.js", "chart.js", "maps.js", "plots.js")
	put("</script>\n</body>\n</html>\n")
	return w.Flush()
}
