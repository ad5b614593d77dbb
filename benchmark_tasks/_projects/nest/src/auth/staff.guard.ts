import { type CanActivate, type ExecutionContext, Injectable } from "@nestjs/common";

@Injectable()
export class StaffGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const token = process.env.ROOMBOOK_STAFF_TOKEN;
    return Boolean(token) && context.switchToHttp().getRequest().headers["x-staff-token"] === token;
  }
}
