import { Controller, Get, Param, Post, UseGuards } from "@nestjs/common";
import { StaffGuard } from "../auth/staff.guard.js";
import { RoomsService } from "./rooms.service.js";

@Controller("spaces")
export class RoomsController {
  constructor(private readonly rooms: RoomsService) {}

  @Get()
  list() {
    return this.rooms.list();
  }

  @Get(":id")
  show(@Param("id") id: string) {
    return this.rooms.find(id);
  }

  @Post(":id/closure")
  @UseGuards(StaffGuard)
  close(@Param("id") id: string) {
    return this.rooms.close(id);
  }
}
