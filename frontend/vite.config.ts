import { defineConfig } from "vitest/config";

// One script and one stylesheet under fixed names: the bundle is committed, and the HTML export inlines it.
export default defineConfig({
  publicDir: false,
  build: {
    outDir: "../static/app",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    cssCodeSplit: false,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    modulePreload: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      input: "src/main.tsx",
      checks: { moduleLevelDirective: false },
      output: { format: "iife", entryFileNames: "app.js", assetFileNames: "app[extname]" },
    },
  },
  test: { include: ["src/**/*.test.{ts,tsx}"], css: true },
});
