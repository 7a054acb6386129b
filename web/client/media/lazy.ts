export { VideoCard } from "./VideoCard";
