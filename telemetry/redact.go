package telemetry

import "regexp"

var (
	// The user part runs to the last "@", since a password may hold one.
	urlUser  = regexp.MustCompile(`([A-Za-z][A-Za-z0-9+.-]*://)\S*@`)
	urlQuery = regexp.MustCompile(`(https?://[^\s"?]*\?)[^\s"]+`)
)

// Redact hides the users, passwords, tokens and HTTP queries of the URLs in
// text, so that it can go into a log, a manifest or a trace.
func Redact(text string) string {
	return urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "${1}***@"), "${1}***")
}
