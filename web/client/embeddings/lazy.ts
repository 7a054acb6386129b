export { EmbeddingsView } from "./EmbeddingsView";
