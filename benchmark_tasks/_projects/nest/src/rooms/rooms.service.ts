import { Injectable, NotFoundException } from "@nestjs/common";

export interface Room {
  id: string;
  seats: number;
  hourlyRate: number;
  open: boolean;
}

@Injectable()
export class RoomsService {
  private readonly rooms: Room[] = [
    { id: "attic", seats: 4, hourlyRate: 1200, open: true },
    { id: "library", seats: 10, hourlyRate: 2800, open: true },
    { id: "hall", seats: 60, hourlyRate: 9000, open: true },
  ];

  list(): Room[] {
    return this.rooms.filter((room) => room.open);
  }

  find(id: string): Room {
    const room = this.rooms.find((candidate) => candidate.id === id);
    if (!room) throw new NotFoundException(`No room ${id}`);
    return room;
  }

  close(id: string): Room {
    return Object.assign(this.find(id), { open: false });
  }
}
