import { BadRequestException, ConflictException, GoneException, Injectable } from "@nestjs/common";
import { quote } from "../lib/pricing.js";
import { isBookable, overlaps } from "../lib/slots.js";
import { RoomsService } from "../rooms/rooms.service.js";

export interface BookingRequest {
  room: string;
  start: number;
  end: number;
}

interface Booking extends BookingRequest {
  id: number;
  price: number;
}

@Injectable()
export class BookingsService {
  private bookings: Booking[] = [];
  private nextId = 1;

  constructor(private readonly rooms: RoomsService) {}

  create(request: BookingRequest): Booking {
    const room = this.rooms.find(request.room);
    if (!room.open) throw new GoneException("The room is closed");
    if (!isBookable(request)) throw new BadRequestException("Not a bookable slot");
    if (this.bookings.some((other) => other.room === room.id && overlaps(other, request))) {
      throw new ConflictException("The room is taken");
    }
    const { start, end } = request;
    const booking = { id: this.nextId++, room: room.id, start, end, price: quote(room.hourlyRate, request) };
    this.bookings.push(booking);
    return booking;
  }

  cancel(id: number): void {
    this.bookings = this.bookings.filter((booking) => booking.id !== id);
  }

  revenue(): number {
    return this.bookings.reduce((sum, booking) => sum + booking.price, 0);
  }
}
