import { Body, Controller, Delete, Get, HttpCode, Param, ParseIntPipe, Post, UseGuards } from "@nestjs/common";
import { StaffGuard } from "../auth/staff.guard.js";
import { type BookingRequest, BookingsService } from "./bookings.service.js";

@Controller("reservations")
export class BookingsController {
  constructor(private readonly bookings: BookingsService) {}

  @Post()
  create(@Body() request: BookingRequest) {
    return this.bookings.create(request);
  }

  @Get("takings")
  @UseGuards(StaffGuard)
  revenue() {
    return { cents: this.bookings.revenue() };
  }

  @Delete(":id")
  @HttpCode(204)
  cancel(@Param("id", ParseIntPipe) id: number) {
    this.bookings.cancel(id);
  }
}
