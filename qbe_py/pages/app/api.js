// Requests to the server. Addresses are relative, so that they keep a shared link's secret.

const UNREACHABLE = "qbe does not answer. Start it again, and then try once more.";

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

/** The response. A refusal throws an error with the server's reason. */
export async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const { fault } = await response.json().catch(() => ({}));
  throw new Error(fault ?? `qbe could not do that (${response.status} ${response.statusText}).`);
}

export async function get(path, query, signal) {
  return (await request(address(path, query), { signal })).json();
}

/** Sends JSON or a form. Another site's page cannot add the header, which the server demands. */
export async function send(method, path, body = {}) {
  const headers = { "X-Requested-With": "qbe" };
  if (!(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  return (await request(`api/${path}`, { method, headers, body })).json();
}
