import { Module } from "@nestjs/common";
import { BookingsModule } from "./bookings/bookings.module.js";
import { RoomsModule } from "./rooms/rooms.module.js";

@Module({ imports: [RoomsModule, BookingsModule] })
export class AppModule {}
