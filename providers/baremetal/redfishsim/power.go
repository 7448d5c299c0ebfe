package redfishsim

import (
	"net/http"
	"slices"
	"time"
)

type host struct {
	Host
	quirks quirks
	bmc    *bmc
	path   string
	faults Faults

	changedAt time.Time
	// flipAt is when the power will change by itself, if it is set.
	flipAt time.Time
	boots  int
	resets []string
}

func (h *host) settle() {
	if !h.flipAt.IsZero() && !time.Now().Before(h.flipAt) {
		h.setPower(!h.On, h.flipAt)
	}
}

func (h *host) setPower(on bool, at time.Time) {
	if h.flipAt = (time.Time{}); on == h.On {
		return
	}
	if h.On, h.changedAt = on, at; on {
		h.boots++
	}
}

func (h *host) booted() bool { return h.On && time.Since(h.changedAt) >= h.BootTime }

func (h *host) up() bool { return h.booted() && !h.faults.NeverBoots }

func (h *host) powerState() string {
	state := map[bool]string{true: "On", false: "Off"}
	if h.quirks.showsTransitions && !h.flipAt.IsZero() {
		return "Powering" + state[!h.On]
	}
	return state[h.On]
}

func (h *host) reset(kind string) reply {
	h.resets = append(h.resets, kind)
	wantsOn := kind == "On" || kind == "PushPowerButton" && !h.On
	switch {
	case h.faults.ReadOnly:
		return failure(http.StatusForbidden, "InsufficientPrivilege", "The account may not perform the operation.")
	case !slices.Contains(h.quirks.accepts, kind):
		return failure(http.StatusBadRequest, "ActionParameterNotSupported", "The reset type is not supported.")
	case kind == "ForceOff" && (h.On || !h.flipAt.IsZero()):
		h.setPower(false, time.Now())
	case wantsOn == h.On && h.quirks.sameState >= http.StatusBadRequest:
		return failure(h.quirks.sameState, "InvalidOperationForSystemState", "The system is already in that state.")
	case wantsOn == h.On, !h.flipAt.IsZero():
	case wantsOn && time.Since(h.changedAt) < h.quirks.coolDown:
		return failure(http.StatusConflict, "ActionParameterValueConflict", "The system cannot be powered on yet.")
	case wantsOn && !h.faults.IgnorePowerOn:
		h.flipAt = time.Now().Add(h.PowerOnTime)
	case !wantsOn && h.up() && !h.faults.IgnoreShutdown: // only a running system hears the button
		h.flipAt = time.Now().Add(h.ShutdownTime)
	}
	return reply{status: h.quirks.accepted, lost: h.faults.LoseReplies}
}
