// Writes Go's profiles of a small workload into the current folder.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var sum uint64
var kept [][]byte
var dropped []byte

// The compiler inlines this into its callers.
func mix(x uint64) uint64 {
	for i := uint64(0); i < 50; i++ {
		x = x*x + i
	}
	return x
}

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		sum = mix(sum)
	}
}

//go:noinline
func light() { spin(2000000) }

//go:noinline
func heavy() { spin(6000000) }

//go:noinline
func keepLarge() { kept = append(kept, make([]byte, 65536)) }

//go:noinline
func dropSmall() { dropped = make([]byte, 64) }

//go:noinline
func hold(lock *sync.Mutex, group *sync.WaitGroup) {
	for i := 0; i < 40; i++ {
		lock.Lock()
		time.Sleep(time.Millisecond)
		lock.Unlock()
	}
	group.Done()
}

//go:noinline
func wait(never chan int) { <-never }

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

// Prints the samples that the runtime really took, before any scaling.
func printHeapSamples() {
	records := make([]runtime.MemProfileRecord, 1000)
	count, _ := runtime.MemProfile(records, true)
	var all, inUse int64
	for _, record := range records[:count] {
		all += record.AllocObjects
		inUse += record.InUseObjects()
	}
	fmt.Printf("alloc\t%d\ninuse\t%d\n", all, inUse)
}

func main() {
	runtime.MemProfileRate = 16384
	for i := 0; i < 200000; i++ {
		dropSmall()
		if i%2000 == 0 {
			keepLarge()
		}
	}
	runtime.GC()
	pprof.Lookup("heap").WriteTo(create("heap.pb.gz"), 0)
	printHeapSamples()

	runtime.SetMutexProfileFraction(3)
	runtime.SetBlockProfileRate(1)
	var lock sync.Mutex
	var group sync.WaitGroup
	for i := 0; i < 4; i++ {
		group.Add(1)
		go hold(&lock, &group)
	}
	group.Wait()
	pprof.Lookup("mutex").WriteTo(create("mutex.pb.gz"), 0)
	pprof.Lookup("block").WriteTo(create("block.pb.gz"), 0)

	for i := 0; i < 7; i++ {
		go wait(make(chan int))
	}
	time.Sleep(10 * time.Millisecond)
	pprof.Lookup("goroutine").WriteTo(create("goroutine.pb.gz"), 0)

	pprof.StartCPUProfile(create("cpu.pb.gz"))
	pprof.Do(context.Background(), pprof.Labels("tenant", "a", "job", "light"),
		func(context.Context) { light() })
	pprof.Do(context.Background(), pprof.Labels("tenant", "b", "job", "heavy"),
		func(context.Context) { heavy() })
	pprof.StopCPUProfile()
}
