export { MeshCard } from "./MeshCard";
