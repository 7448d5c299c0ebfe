//go:build e2e || bench

package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/baremetal/redfishsim"
)

// BMCSecret writes the simulators' account as a mounted Secret, and returns its folder.
func BMCSecret(t testing.TB) string {
	folder := filepath.Dir(WriteFile(t, "username", redfishsim.Username+"\n"))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "password"), []byte(redfishsim.Password+"\n"), 0o600))
	return folder
}

// StartRedfish gives a host a BMC of its own on loopback, and returns the host's entry for a config file.
func StartRedfish(t testing.TB, sim *redfishsim.Sim, host redfishsim.Host) string {
	server := httptest.NewUnstartedServer(sim)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // a killed provider breaks off its handshakes
	server.TLS = &tls.Config{Certificates: []tls.Certificate{bmcCertificate(t)}}
	server.StartTLS()
	t.Cleanup(server.Close)
	host.BMC = server.Listener.Addr().String()
	return fmt.Sprintf("{name: %s, bmc: %q, tls: {sha256: %x}}", host.Name, sim.Add(host), sha256.Sum256(server.Certificate().Raw))
}

// bmcCertificate is self-signed and names no host, as a BMC's own is. It is not RSA,
// or the signing of a thousand BMCs would take the processor from what is measured.
func bmcCertificate(t testing.TB) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	require.NoError(t, err)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}
}

// The program that ipmi_sim runs for the chassis. It keeps its state beside itself.
const chassisScript = `#!/bin/sh
cd "$(dirname "$0")"
case "$*" in
"get power") if [ -e on ]; then echo power:1; else echo power:0; fi; exit ;;
"set power 1") touch on ;;
"set power 0") rm -f on ;;
"set shutdown 1") [ -e hung ] || rm -f on ;;
*) exit 1 ;;
esac
echo "$*" >> commands
`

const lanConfig = `name "host"
set_working_mc 0x20
startlan 1
addr 127.0.0.1 %s
priv_limit admin
allowed_auths_callback md5
allowed_auths_user md5
allowed_auths_operator md5
allowed_auths_admin md5
guid %s
endlan
chassis_control "%s"
user 2 true "%s" "%s" operator 10 md5
`

const emulatorCommands = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
`

// IPMI is OpenIPMI's ipmi_sim, with a host that is off and an account that is an operator's.
type IPMI struct {
	*Process
	// Address is as Metal3 spells it.
	Address string
	folder  string
}

// StartIPMI runs a BMC whose system GUID is these 32 hex digits.
func StartIPMI(t testing.TB, guid string) *IPMI {
	t.Helper()
	script, address := WriteFile(t, "chassis", chassisScript), FreeAddress(t)
	require.NoError(t, os.Chmod(script, 0o700))
	config := fmt.Sprintf(lanConfig, Port(address), guid, script, redfishsim.Username, redfishsim.Password)
	program, err := exec.LookPath("ipmi_sim")
	require.NoError(t, err, "ipmi_sim comes with Debian's openipmi package")
	process := Start(t, Command(t, program, "-n", "-p", "-s", t.TempDir(),
		"-c", WriteFile(t, "lan.conf", config), "-f", WriteFile(t, "commands.emu", emulatorCommands)))
	process.WaitUntil(pollInterval, func() error { return pingIPMI(address) })
	return &IPMI{Process: process, Address: "ipmi://" + address + "?privilegelevel=OPERATOR", folder: filepath.Dir(script)}
}

// pingIPMI sends an RMCP presence ping.
func pingIPMI(address string) error {
	connection, err := net.Dial("udp", address)
	if err != nil {
		return err
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(time.Second))
	if _, err := connection.Write([]byte{6, 0, 0xff, 6, 0, 0, 0x11, 0xbe, 0x80, 0, 0, 0}); err != nil {
		return err
	}
	_, err = connection.Read(make([]byte, 64))
	return err
}

// On reports whether the host has power.
func (b *IPMI) On() bool {
	_, err := os.Stat(filepath.Join(b.folder, "on"))
	return err == nil
}

// PowerOn presses the button at the rack.
func (b *IPMI) PowerOn() { b.touch("on") }

// Hang makes the host ignore a soft shutdown.
func (b *IPMI) Hang() { b.touch("hung") }

func (b *IPMI) touch(name string) {
	require.NoError(b.t, os.WriteFile(filepath.Join(b.folder, name), nil, 0o600))
}

// Commands lists what the chassis has been told, such as "set power 1".
func (b *IPMI) Commands() []string {
	text, _ := os.ReadFile(filepath.Join(b.folder, "commands")) // there is no file before the first
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
