package main

import (
	"runtime"
	"syscall"
)

//go:noinline
func fail() {
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGABRT)
}

func main() {
	runtime.LockOSThread()
	fail()
}
