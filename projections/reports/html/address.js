// All that a view shows is chosen by the address, after its #. So any view can be bookmarked, and Back works.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function viewOf(asked) {
  if (asked.scope) return "scope";
  if (asked.stream) return "stream";
  return asked.view ?? ("q" in asked ? "board" : "now");
}

function hashOf(asked) {
  return "#" + new URLSearchParams(Object.entries(asked).filter(([, value]) => value));
}

// To another view, at the same moment.
const linkTo = (asked) => hashOf({ ...asked, at: address().at });

// To this view, with some of its choices changed.
const linkWith = (changes) => hashOf({ ...address(), ...changes });

// Typing and dragging replace the address, so that Back does not go through every keystroke.
function choose(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkWith(changes));
  refresh();
}
