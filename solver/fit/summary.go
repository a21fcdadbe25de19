package fit

import "fmt"

// Summary is what there is to say about a fit.
type Summary struct {
	// Rows is how many distinct rows the fit drew on.
	Rows    int `json:"rows"`
	HeldOut HeldOut
}

// String returns the summary in words.
func (s Summary) String() string { return fmt.Sprintf("Fitted to %d rows.\n", s.Rows) }
