// Package goredis tests go-redis's Bloom and cuckoo methods, on the server at REDIS_URL.
package goredis

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
)

var ctx = context.Background()

type reply[T any] interface {
	Result() (T, error)
	String() string
}

func value[T any](t *testing.T, command reply[T]) T {
	t.Helper()
	got, err := command.Result()
	if err != nil {
		t.Fatal(command)
	}
	return got
}

func expect[T any](t *testing.T, command reply[T], want T) {
	t.Helper()
	if !reflect.DeepEqual(value(t, command), want) {
		t.Errorf("%v, want %v", command, want)
	}
}

func inBothProtocols(t *testing.T, test func(t *testing.T, c *redis.Client, key string)) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
			if err != nil {
				t.Fatal("REDIS_URL: ", err)
			}
			options.Protocol = protocol
			client := redis.NewClient(options)
			defer client.Close()
			test(t, client, "go-redis:"+rand.Text())
		})
	}
}

func TestBloomMethods(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *redis.Client, key string) {
		expect(t, c.BFReserveExpansion(ctx, key, 0.001, 1000, 4), "OK")
		if again := c.BFReserve(ctx, key, 0.001, 1000); !redis.HasErrorPrefix(again.Err(), "item exists") {
			t.Error(again)
		}
		expect(t, c.BFAdd(ctx, key, "a"), true)
		expect(t, c.BFMAdd(ctx, key, "a", "b"), []bool{false, true})
		expect(t, c.BFInsert(ctx, key, &redis.BFInsertOptions{NoCreate: true}, "b", "c"), []bool{false, true})
		expect(t, c.BFExists(ctx, key, "a"), true)
		expect(t, c.BFMExists(ctx, key, "c", "z"), []bool{true, false})
		expect(t, c.BFCard(ctx, key), 3)
		expect(t, c.BFReserveNonScaling(ctx, key+":fixed", 0.01, 50), "OK")
		expect(t, c.BFReserveWithArgs(ctx, key+":args", &redis.BFReserveOptions{Capacity: 50, Error: 0.01, Expansion: 3}), "OK")

		size := value(t, c.BFInfoSize(ctx, key)).Size
		expect(t, c.BFInfo(ctx, key), redis.BFInfo{Capacity: 1000, Size: size, Filters: 1, ItemsInserted: 3, ExpansionRate: 4})
		expect(t, c.BFInfoCapacity(ctx, key), redis.BFInfo{Capacity: 1000})
		expect(t, c.BFInfoFilters(ctx, key), redis.BFInfo{Filters: 1})
		expect(t, c.BFInfoItems(ctx, key), redis.BFInfo{ItemsInserted: 3})
		expect(t, c.BFInfoExpansion(ctx, key), redis.BFInfo{ExpansionRate: 4})
	})
}

func TestCuckooMethods(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *redis.Client, key string) {
		options := redis.CFReserveOptions{Capacity: 1000, BucketSize: 4, MaxIterations: 30, Expansion: 2}
		expect(t, c.CFReserveWithArgs(ctx, key, &options), "OK")
		expect(t, c.CFAdd(ctx, key, "a"), true)
		expect(t, c.CFAddNX(ctx, key, "a"), false)
		expect(t, c.CFInsert(ctx, key, &redis.CFInsertOptions{NoCreate: true}, "a", "b"), []bool{true, true})
		expect(t, c.CFInsertNX(ctx, key, &redis.CFInsertOptions{Capacity: 1000}, "b", "c"), []int64{0, 1})
		expect(t, c.CFCount(ctx, key, "a"), 2)
		expect(t, c.CFDel(ctx, key, "b"), true)
		expect(t, c.CFExists(ctx, key, "b"), false)
		expect(t, c.CFMExists(ctx, key, "c", "z"), []bool{true, false})

		info := value(t, c.CFInfo(ctx, key))
		expect(t, c.CFInfo(ctx, key), redis.CFInfo{
			Size: info.Size, NumBuckets: info.NumBuckets, NumFilters: 1, NumItemsInserted: 3,
			NumItemsDeleted: 1, BucketSize: 4, ExpansionRate: 2, MaxIteration: 30,
		})
		expect(t, c.CFCompact(ctx, key), "OK")
	})
}

func TestGrownFiltersAreDumpedAndLoaded(t *testing.T) {
	items := make([]any, 5000)
	for number := range items {
		items[number] = number
	}
	present := slices.Repeat([]bool{true}, len(items))

	inBothProtocols(t, func(t *testing.T, c *redis.Client, key string) {
		value(t, c.BFMAdd(ctx, key, items...))
		for chunk := value(t, c.BFScanDump(ctx, key, 0)); chunk.Iter != 0; chunk = value(t, c.BFScanDump(ctx, key, chunk.Iter)) {
			expect(t, c.BFLoadChunk(ctx, key+":copy", chunk.Iter, chunk.Data), "OK")
		}
		expect(t, c.BFMExists(ctx, key+":copy", items...), present)

		key += ":cuckoo"
		value(t, c.CFInsert(ctx, key, nil, items...))
		for chunk := value(t, c.CFScanDump(ctx, key, 0)); chunk.Iter != 0; chunk = value(t, c.CFScanDump(ctx, key, chunk.Iter)) {
			expect(t, c.CFLoadChunk(ctx, key+":copy", chunk.Iter, chunk.Data), "OK")
		}
		expect(t, c.CFMExists(ctx, key+":copy", items...), present)
	})
}
