// For the pages that the server renders: the theme that the explorer remembers, and a few conveniences.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("relay-web.theme")) ?? "system";
} catch {
  // Without storage, the system's theme holds.
}

addEventListener("click", async ({ target }) => {
  if (!target.dataset.copies) return;
  const field = document.getElementById(target.dataset.copies);
  field.select();
  // A page served over plain HTTP has no `navigator.clipboard`.
  await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
  target.textContent = "Copied";
});

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  // Signing in again, in any tab, changes the token that this page was made with.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token) event.target.elements.csrfmiddlewaretoken.value = token;
});

// Reloading the answer to a form then asks for the page, and does not send the form again.
history.replaceState(null, "", location.href);
