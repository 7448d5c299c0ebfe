// Package sandbox sets up each back end against its simulator, in this process.
package sandbox

import (
	"errors"

	"github.com/outrigger-autoscaler/outrigger/server/groups"
)

// Backends have a few groups each, whose machines come up within seconds.
func Backends() ([]groups.Backend, error) {
	vms, vmsErr := ovirtBackend()
	hosts, hostsErr := baremetalBackend()
	sets, setsErr := machinesetBackend()
	return []groups.Backend{awsBackend(), vms, hosts, sets}, errors.Join(vmsErr, hostsErr, setsErr)
}
