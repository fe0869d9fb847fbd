// A file of its own, since the content policy forbids inline scripts.
const docs = document.getElementById("docs");

SwaggerUIBundle({
  url: "/api/schema",
  domNode: docs,
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = docs.dataset.csrf;
    return request;
  },
});
