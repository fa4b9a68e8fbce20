// Store a fact and a procedure that rests on it, forget the fact, and see the
// procedure refused. Usage: node remember.mjs DIR/premise.sock
import { createClient } from "redis";

const premise = await createClient({ socket: { path: process.argv[2] } }).connect();
const call = async (op, request) =>
  JSON.parse(await premise.sendCommand(["CALL", op, JSON.stringify(request)]));

const fact = await call("put", { content: "Deploys go to api.example.com" });
const { record } = await call("put", {
  lane: "procedures",
  content: "POST the build to api.example.com/deploy",
  cites: [fact.record.ref],
});
console.log(await premise.get(record.id));

await call("forget", { id: fact.record.id, reason: "endpoint retired" });
try {
  await premise.get(record.id);
} catch (refusal) {
  // An error is its code in capitals, a space, and a JSON object.
  const { code, cause } = JSON.parse(refusal.message.slice(refusal.message.indexOf(" ")));
  console.log(`${code}: ${cause.reason}`);
}
await premise.close();
