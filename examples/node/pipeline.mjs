// Send many writes at once, so that they share an fsync, then read them in one
// round trip. Usage: node pipeline.mjs DIR/premise.sock
import Redis from "ioredis";

const premise = new Redis({ path: process.argv[2] });

const pipeline = premise.pipeline();
for (let n = 1; n <= 100; n++) {
  pipeline.call("CALL", "put", JSON.stringify({ content: `Shelf ${n} is full` }));
}
const ids = (await pipeline.exec()).map(([error, reply]) => {
  if (error) throw error;
  return JSON.parse(reply).record.id;
});

await premise.call("CALL", "forget", JSON.stringify({ id: ids[0], reason: "emptied" }));
const contents = await premise.mget(ids); // null for whatever is not valid
console.log(`${contents.filter((content) => content !== null).length} of ${ids.length} are valid`);
await premise.quit();
