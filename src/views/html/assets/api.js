// Requests to `jlat serve`.

const token = new URLSearchParams(location.search).get("token");

/** The server that gave out this page's address is gone. */
export class ServerGone extends Error {}

/** `docs/json.md` lists the routes. @param {string} route @returns {Promise<any>} */
export async function api(route, method = "GET") {
  const stopped = () => {
    throw new ServerGone("The server has stopped. Start `jlat serve` again, and open the address that it prints.");
  };
  const response = await fetch(`/api/${route}`, { method, headers: { Authorization: `Bearer ${token}` } }).catch(
    stopped,
  );
  if (response.status === 401) {
    throw new ServerGone("The server was restarted. Open the new address that `jlat serve` printed.");
  }
  const body = await response.json().catch(stopped);
  if (!response.ok) throw new Error(body.error);
  return body;
}
