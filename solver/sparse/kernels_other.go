//go:build !amd64

package sparse

var kernelSets map[string]*kernelSet
