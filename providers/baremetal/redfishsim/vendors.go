package redfishsim

import (
	"net/http"
	"time"
)

// Vendor is a family of BMCs that misbehave alike.
type Vendor int

// The vendors. Each also turns down an If-Match on a reset, and splits its collections into pages.
const (
	// Dell answers 409 to a request for the present state, and to a power-on soon after a power-off.
	Dell Vendor = iota
	// Supermicro garbles its list of reset types, gives no count of threads, and prints UUIDs in upper case.
	Supermicro
	// OpenBMC shows the states between on and off, answers 202, and has no inventory while the host is off.
	OpenBMC
	// ILO4 has a power button and no GracefulShutdown, redirects to a trailing slash, and mistypes a field.
	ILO4
)

type quirks struct {
	systemID, model string
	accepts         []string
	// lists replaces accepts in what the BMC says of itself.
	lists []string
	// accepted answers a reset, and sameState one that asks for the state that the host has.
	accepted, sameState int
	coolDown            time.Duration

	countsThreads, upperCaseUUID, showsTransitions, forgetsInventory, wantsSlash, mistypes bool
}

var quirksOf = map[Vendor]quirks{
	Dell: {
		systemID: "System.Embedded.1", model: "PowerEdge R650", accepts: []string{"On", "ForceOff", "GracefulShutdown", "PushPowerButton"},
		accepted: http.StatusNoContent, sameState: http.StatusConflict, coolDown: 10 * time.Second, countsThreads: true,
	},
	Supermicro: {
		systemID: "1", model: "SYS-510T", accepts: []string{"On", "ForceOff", "GracefulShutdown"}, lists: []string{"On", "ForceOff", "GracefulShutdownGracefulRestart"},
		accepted: http.StatusOK, sameState: http.StatusOK, upperCaseUUID: true,
	},
	OpenBMC: {
		systemID: "system", model: "OpenBMC host", accepts: []string{"On", "ForceOff", "GracefulShutdown"},
		accepted: http.StatusAccepted, sameState: http.StatusAccepted, showsTransitions: true, forgetsInventory: true,
	},
	ILO4: {
		systemID: "1", model: "ProLiant DL360 Gen9", accepts: []string{"On", "ForceOff", "PushPowerButton"},
		accepted: http.StatusOK, sameState: http.StatusBadRequest, wantsSlash: true, mistypes: true,
	},
}
