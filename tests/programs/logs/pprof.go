// pprof itself, from the copy in Go's sources. `go tool pprof` has a symbolizer of its own instead.
package main

import (
	"log"

	"github.com/google/pprof/driver"
)

func main() {
	if err := driver.PProf(&driver.Options{}); err != nil {
		log.Fatal(err)
	}
}
