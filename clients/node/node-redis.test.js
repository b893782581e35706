// node-redis's Bloom and cuckoo methods, on the server at REDIS_URL.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { env } from "node:process";
import { after, before, describe, it } from "node:test";
import { createClient, RESP_TYPES } from "redis";

assert.ok(env.REDIS_URL, "REDIS_URL should name a server with the module");
const newKey = () => `node-redis:${randomUUID()}`;

for (const RESP of [2, 3]) {
  describe(`RESP${RESP}`, () => {
    const client = createClient({ url: env.REDIS_URL, RESP });
    const { bf, cf } = client;
    before(() => client.connect());
    after(() => client.destroy());

    it("has working Bloom methods", async () => {
      const [key, fixed] = [newKey(), newKey()];
      assert.equal(await bf.reserve(key, 0.001, 1000, { EXPANSION: 4 }), "OK");
      await assert.rejects(bf.reserve(key, 0.001, 1000), /item exists/);
      assert.equal(await bf.add(key, "a"), true);
      assert.deepEqual(await bf.mAdd(key, ["a", "b"]), [false, true]);
      assert.deepEqual(await bf.insert(key, ["b", "c"], { NOCREATE: true }), [false, true]);
      assert.equal(await bf.exists(key, "a"), true);
      assert.deepEqual(await bf.mExists(key, ["c", "z"]), [true, false]);
      assert.equal(await bf.card(key), 3);

      const { Size, ...info } = await bf.info(key);
      assert.ok(Size > 0);
      assert.deepEqual(info, {
        Capacity: 1000,
        "Number of filters": 1,
        "Number of items inserted": 3,
        "Expansion rate": 4,
      });
      await bf.insert(fixed, "a", {
        CAPACITY: 50,
        ERROR: 0.01,
        NONSCALING: true,
      });
      assert.equal((await bf.info(fixed))["Expansion rate"], null);
    });

    it("has working cuckoo methods", async () => {
      const key = newKey();
      const options = { BUCKETSIZE: 4, MAXITERATIONS: 30, EXPANSION: 2 };
      assert.equal(await cf.reserve(key, 1000, options), "OK");
      assert.equal(await cf.add(key, "a"), true);
      assert.equal(await cf.addNX(key, "a"), false);
      assert.deepEqual(await cf.insert(key, ["a", "b"], { NOCREATE: true }), [true, true]);
      assert.deepEqual(await cf.insertNX(key, ["b", "c"], { CAPACITY: 1000 }), [0, 1]);
      assert.equal(await cf.count(key, "a"), 2);
      assert.equal(await cf.del(key, "b"), true);
      assert.equal(await cf.exists(key, "b"), false);
      assert.deepEqual(await cf.mExists(key, ["c", "z"]), [true, false]);

      const { Size, "Number of buckets": buckets, ...info } = await cf.info(key);
      assert.ok(Size > 0 && buckets > 0);
      assert.deepEqual(info, {
        "Number of filters": 1,
        "Number of items inserted": 3,
        "Number of items deleted": 1,
        "Bucket size": 4,
        "Expansion rate": 2,
        "Max iterations": 30,
      });
    });

    for (const family of ["bf", "cf"]) {
      it(`dumps and loads a grown ${family} filter`, async () => {
        const filters = client.withTypeMapping({
          [RESP_TYPES.BLOB_STRING]: Buffer,
        })[family];
        const [key, copy] = [newKey(), newKey()];
        const items = Array.from({ length: 5000 }, (_, number) => `${number}`);
        await filters.insert(key, items);
        let { iterator, chunk } = await filters.scanDump(key, 0);
        while (iterator !== 0) {
          await filters.loadChunk(copy, iterator, chunk);
          ({ iterator, chunk } = await filters.scanDump(key, iterator));
        }
        assert.deepEqual(
          await filters.mExists(copy, items),
          items.map(() => true),
        );
      });
    }
  });
}
