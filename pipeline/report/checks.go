package report

// A variogram compares the readings with the model along one axis of lags.
type variogram struct {
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Unit   string `json:"unit"`
	Bins   []bin  `json:"bins"`
}

type bin struct {
	Lag       float64 `json:"lag"`
	Empirical float64 `json:"empirical"`
	Fitted    float64 `json:"fitted"`
	Pairs     int     `json:"pairs"`
}

// A coverage is the share of held-out readings that intervals of some probability held.
type coverage struct {
	Nominal  float64 `json:"nominal"`
	Observed float64 `json:"observed"`
}

func (r *Run) variograms() []variogram { return nil }
func (r *Run) calibration() []coverage { return nil }
func (r *Run) variogramNote() string   { return "" }
func (r *Run) scoreFigures() []figure  { return nil }

func (r *Run) check() (p passage) {
	p.say("This run held no readings out. To score its model on readings that it has not seen, use “coordinator validate”.")
	return p
}
