package preview

import (
	"math"
	"strings"
)

const (
	digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	// levels is the code of the highest value. Code 0 is no value, and code 1 the lowest.
	levels = 1<<12 - 1
	// valueBytes is the length of one value's text.
	valueBytes = 2
)

// Values are numbers rounded to one of 4,095 even steps from Low to High. Each is two base64 digits of Text, so they go
// into a page as they are, and the page decodes only those that it shows.
type Values struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Text string  `json:"text"`
}

// Len returns the number of values.
func (v Values) Len() int { return len(v.Text) / valueBytes }

// encode rounds numbers, which are NaN where there is no value. Infinities count as no value.
func encode(numbers []float64) Values {
	low, high := math.MaxFloat64, -math.MaxFloat64
	for _, v := range numbers {
		if v < low && v >= -math.MaxFloat64 {
			low = v
		}
		if v > high && v <= math.MaxFloat64 {
			high = v
		}
	}
	if low > high {
		low, high = 0, 0
	}
	scale := (levels - 1) / (high - low)
	if math.IsInf(scale, 0) {
		scale = 0
	}
	text := make([]byte, valueBytes*len(numbers))
	for i, v := range numbers {
		code := 0
		if v >= low && v <= high {
			code = int((v-low)*scale + 1.5)
		}
		text[2*i], text[2*i+1] = digits[code>>6&63], digits[code&63]
	}
	return Values{low, high, string(text)}
}

var digitValues = func() (values [256]uint8) {
	for i := range digits {
		values[digits[i]] = uint8(i)
	}
	return values
}()

// At returns value i, which is NaN if there is none.
func (v Values) At(i int) float64 {
	code := int(digitValues[v.Text[2*i]])<<6 | int(digitValues[v.Text[2*i+1]])
	if code == 0 {
		return math.NaN()
	}
	return v.Low + (v.High-v.Low)*float64(code-1)/(levels-1)
}

// every returns every nth value.
func (v Values) every(n int) Values {
	var text strings.Builder
	for i := 0; i < v.Len(); i += n {
		text.WriteString(v.Text[valueBytes*i:][:valueBytes])
	}
	return Values{v.Low, v.High, text.String()}
}

func blank(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = math.NaN()
	}
	return numbers
}
