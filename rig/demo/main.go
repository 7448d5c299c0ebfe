// Demo shows one cluster fill its own rack, burst to AWS and shrink back. The core and
// the provider servers are the real ones; the cluster, the BMCs and AWS are simulated.
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := tell(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}
