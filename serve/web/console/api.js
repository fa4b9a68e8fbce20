// Calls to the operation table. The credential travels in a header, never in a
// cookie, so the browser adds it to no other site's requests.

export class Refusal extends Error {
  constructor(status, details) {
    super(details.message);
    Object.assign(this, details, { status });
  }
}

async function post(path, credential, request, signal) {
  const init = { method: "POST", headers: { Authorization: `Bearer ${credential}` }, body: JSON.stringify(request), signal };
  const response = await fetch(path, init).catch(() => {
    throw new Refusal(0, { code: "unavailable", message: "The server does not answer. Is it still running?" });
  });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(response.status, reply);
  return reply;
}

export function call(op, request = {}, signal) {
  return post(`api/v1/${op}`, sessionStorage.getItem("token") ?? localStorage.getItem("key") ?? "", request, signal);
}

// orNothing makes a refusal with one of the codes an absent result.
export const orNothing = (...codes) => (error) => {
  if (!codes.includes(error.code)) throw error;
};

// A token outlives the server, so it is kept for this tab only.
export const useToken = (token) => sessionStorage.setItem("token", token);

// acceptLink takes the key, or a ticket for it, out of the address bar. The key
// dies with "premise console", so other tabs may share it.
export async function acceptLink() {
  const [, kind, secret] = location.hash.match(/^#(key|ticket)=(\w+)$/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", "#/");
  const grant = kind === "key" ? { key: secret } : await post("key", secret, {}).catch(orNothing("denied", "unavailable"));
  if (!grant) return;
  localStorage.setItem("key", grant.key);
  sessionStorage.removeItem("token");
}
