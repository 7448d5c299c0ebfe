// Package watcherr says which errors mean that an informer may be missing news.
package watcherr

import (
	"errors"
	"io"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Routine is true of the ordinary end of a watch, which the informer follows with another.
func Routine(err error) bool {
	return errors.Is(err, io.EOF) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
}

// Unreported is true of a failure to open a watch that the informer retries for ever, and tells nobody of.
func Unreported(err error) bool {
	return utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err)
}
