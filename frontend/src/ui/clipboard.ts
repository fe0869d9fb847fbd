import { toast } from "./Toast";

/** Put text on the clipboard, and say so if the browser refuses. */
export async function copyText(text: string): Promise<boolean> {
  const copied = navigator.clipboard
    ? await navigator.clipboard.writeText(text).then(
        () => true,
        () => false,
      )
    : copyWithoutApi(text);
  if (!copied) toast("The browser did not allow copying.", "error");
  return copied;
}

/** A server on plain HTTP beyond loopback is no secure context, and has no `navigator.clipboard`. */
function copyWithoutApi(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}
