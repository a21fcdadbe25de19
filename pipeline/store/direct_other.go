//go:build !linux

package store

import (
	"errors"
	"os"
)

// Only Linux bypasses the cache, so the other two are never called.

func bypassCache(*os.File) bool { return false }

func useCache(*os.File) error { return errors.ErrUnsupported }

func readOnce(*os.File, []byte, int64) (int, error) { return 0, errors.ErrUnsupported }
