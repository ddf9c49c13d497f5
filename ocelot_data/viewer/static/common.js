// Helpers for API requests and DOM elements. Dataset text is inserted as text nodes, never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The viewer has stopped; run `ocelot view` again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}
