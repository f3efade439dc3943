import { defineConfig } from "vite";

// The build is committed and embedded in the binary, so that installing Gestus needs no Node.js.
export default defineConfig({
  build: {
    outDir: "../crates/gestus/page",
    emptyOutDir: true,
    modulePreload: false,
    license: { fileName: "licences.txt" },
    rollupOptions: { output: { entryFileNames: "page.js", assetFileNames: "page[extname]" } },
  },
});
